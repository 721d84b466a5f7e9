---
namespace: gpulab
name: profiling
version: 0.2.0
description: Set up NVIDIA's profiling tools on a mixed fleet, and prove that ordinary users can use them.
readme: README.md
authors:
  - gpulab.profiling maintainers
license:
  - GPL-3.0-or-later
tags: [linux, tools, nvidia, profiling, gpu, jetson]
repository: https://example.org/gpulab/profiling
build_ignore:
  - .*
  - ansible.cfg
  - collections
  - context
  - dist
  - extensions
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - profiling-bundle
  - profiling-report
  - pyproject.toml
  - requirements-dev.*
  - scripts
  - setup-profiling.yml
  - tests/[!c]*
  - tests/checks.py
