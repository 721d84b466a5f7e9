"""The release's number. The wheel takes it from here, and a test keeps galaxy.yml the same."""

VERSION = "0.2.0"
