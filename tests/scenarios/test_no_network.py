"""Containers that have no network interface but loopback."""

import pytest

from tests.bed import run_playbook
from tests.bed.mirror import CURRENT
from tests.checks import MIN_SAMPLES, capture_as, errors, findings, has_samples

from .support import release_of, set_up


@pytest.mark.parametrize(
    "kind",
    [
        "debian12",  # which lacks a library that nsys's package does not declare
        pytest.param("ubuntu_full", marks=[pytest.mark.slow, pytest.mark.exhaustive]),
        pytest.param("sles15", marks=[pytest.mark.slow, pytest.mark.exhaustive]),
    ],
)
def test_from_a_bundle(bed, tmp_path, kind):
    online, offline = bed.start(kind, "online"), bed.start(kind, "offline", network="none")
    before = online.snapshot(), offline.snapshot()
    assert errors(set_up(offline, fails=True)) == ["tool_unavailable"]

    gathered = run_playbook(
        offline,
        online,
        playbook="gpulab.profiling.bundle",
        extra_vars={"profiling_bundle_dir": str(tmp_path)},
    )

    assert gathered.exit_code == 0
    [archive] = tmp_path.glob("*.tar")
    with archive.open("ab") as damaged:
        damaged.write(b"!")
        damaged.flush()
        assert errors(set_up(offline, source="bundle", bundle_dir=str(tmp_path), fails=True)) == ["bad_file"]
        damaged.truncate(damaged.tell() - 1)
    assert before[0].changed_files(online.snapshot()) == before[1].changed_files(offline.snapshot()) == []

    set_up(offline, source="bundle", bundle_dir=str(tmp_path))
    assert capture_as(offline, "ann").samples >= MIN_SAMPLES


@pytest.fixture
def proxied(bed):
    return bed.start("ubuntu2204", network="proxy")


@pytest.mark.slow
def test_through_an_authenticating_proxy_with_a_private_authority(bed, proxied):
    proxy, authority = bed.proxy.url, str(bed.proxy.ca_certificate)
    refused = set_up(proxied, proxy=proxy.replace("secret", "guess"), ca_file=authority, fails=True)
    assert "407" in findings(refused)["tool_unavailable"]
    assert "NOT trusted" in findings(set_up(proxied, proxy=proxy, fails=True))["tool_unavailable"]

    proxied.variables |= {"profiling_proxy": proxy, "profiling_ca_file": authority}
    run = run_playbook(proxied, args=["-vvv", "--diff"])

    assert run.exit_code == 0
    assert any(request.path.endswith("/nvidia.pub") for request in bed.mirror.requests())
    assert has_samples(run.report["hosts"][proxied.name])
    assert "proxy-secret" not in f"{run.output}{run.report}"
    assert proxied.run("grep -rls proxy-secret /etc /var /root /home /tmp", check=False).stdout == ""


@pytest.mark.slow
def test_a_proxy_that_the_host_already_knows_needs_no_setting(bed, proxied):
    bed.proxy.configure(proxied)
    set_up(proxied, prove="never")
    assert release_of(proxied) == CURRENT
