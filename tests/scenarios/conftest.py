import pytest

from tests.bed import Bed, use_debian_excerpt


@pytest.fixture
def bed():
    with Bed() as started:
        yield started


@pytest.fixture
def ubuntu(bed):
    """A bare Ubuntu stand-in whose sources are all on the mirror, which makes it quick to set up."""
    host = bed.start("ubuntu2204")
    use_debian_excerpt(bed.mirror, host)
    host.variables["profiling_users"] = ["ann"]
    return host
