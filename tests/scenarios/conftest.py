import pytest

from tests.bed import Bed, use_debian_excerpt


@pytest.fixture
def bed():
    with Bed() as started:
        yield started


@pytest.fixture
def new_ubuntu(bed):
    """Starts a bare Ubuntu stand-in whose sources are all on the mirror, which makes it quick to set up."""

    def start(name="ubuntu2204", *podman_options, **settings):
        host = bed.start("ubuntu2204", name, podman_options=podman_options)
        use_debian_excerpt(bed.mirror, host)
        host.variables |= {f"profiling_{key}": value for key, value in {"users": ["ann"], **settings}.items()}
        return host

    return start


@pytest.fixture
def ubuntu(new_ubuntu):
    return new_ubuntu()
