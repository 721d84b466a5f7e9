import pytest

from tests.bed import Bed, machine

LONGEST = (
    "test_job_access",
    "test_own_kernel",
    "test_counters",
    "test_answers",  # and with it the other tests of its group
    "test_every_terminal",
    "test_debians_tools",
    "test_doctor",
    "test_cluster",
    "test_start_up_files",
    "test_upgrade",
    "test_release",
)


def pytest_collection_modifyitems(items):
    """The longest start first, so that no worker is left alone with one at the end."""
    ranks = {name: rank for rank, name in enumerate(LONGEST)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.fixture
def bed():
    before = machine.public_listeners()
    with Bed() as started:
        yield started
        assert machine.public_listeners() <= before, "the bed must listen on loopback only"


@pytest.fixture
def new_ubuntu(bed):
    """Starts a bare Ubuntu stand-in whose sources are all on the mirror, which makes it quick to set up."""

    def start(name="ubuntu2204", *podman_options, **settings):
        host = bed.start("ubuntu2204", name, podman_options=podman_options)
        host.variables |= {f"profiling_{key}": value for key, value in {"users": ["ann"], **settings}.items()}
        return host

    return start


@pytest.fixture
def ubuntu(new_ubuntu):
    return new_ubuntu()
