"""The package modules on the RHEL and SLES stand-ins, whose dnf, zypper and rpm are real."""

import base64
import functools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.bed import Bed, Host
from tests.bed.mirror import OLDER, RPM_DEPENDS, Key, Package, nsys_packages
from tests.bed.mirror.catalog import DISTRIBUTION_KEY, NVIDIA_KEY, STOCK
from tests.bed.mirror.rpm import build_rpm
from tests.bed.mirror.server import Conduct, serving, web_server

from .support import call

pytestmark = pytest.mark.slow

REPOSITORIES = {"rhel9": "devtools/repos/rhel9/x86_64", "sles15": "compute/cuda/repos/sles15/x86_64"}
REPO_FOLDERS = {"rhel9": "/etc/yum.repos.d", "sles15": "/etc/zypp/repos.d"}
TOOL = Package(
    "nsight-systems-cli-with-a-name-so-long-that-a-table-wraps-2025.3.1", "2.0-1", depends=RPM_DEPENDS
)
OLDER_TOOL = Package(TOOL.name, "1.0-1", depends=RPM_DEPENDS)
SPEC, OLDER_SPEC = (f"{package.name}-{package.version}.x86_64" for package in (TOOL, OLDER_TOOL))
GLIB = Package("glib2", "2.68.4-1")
STRANGERS_KEY = Key("stranger")
KEYS = (NVIDIA_KEY, DISTRIBUTION_KEY, STRANGERS_KEY)
# What an install from NVIDIA's repository adds to rpm. A fresh RHEL has not yet imported its own key.
NEW_KEYS = {"rhel9": {"nvidia", "distribution"}, "sles15": {"nvidia"}}


@dataclass
class Lab:
    bed: Bed
    kind: str
    host: Host

    def publish(self, *packages: Package, key: Key = NVIDIA_KEY) -> None:
        self.bed.mirror.publish(REPOSITORIES[self.kind], packages, key)

    def source(self, mirror: str | None = None) -> dict:
        repository = REPOSITORIES[self.kind]
        url = f"{mirror or self.bed.mirror.url}/{repository}"
        key_url = f"{url}/{STOCK[repository].key_file}"
        return {
            "kind": "repository",
            "url": url,
            "key_url": key_url,
            "fingerprints": [NVIDIA_KEY.fingerprint],
        }

    def add_repository(self, name: str, url: str) -> None:
        self.host.put(f"{REPO_FOLDERS[self.kind]}/{name}.repo", f"[{name}]\nbaseurl={url}\ngpgcheck=1\n")

    def keys_in_rpm(self) -> set[str]:
        listed = self.host.run("rpm --query gpg-pubkey", check=False).stdout.upper()
        return {key.owner for key in KEYS if key.fingerprint[-8:] in listed}

    def keys_in_ledger(self) -> set[str]:
        ledger = json.loads(self.host.run("cat /var/lib/gpulab-profiling/ledger.json").stdout)["entries"]
        owners = {key.fingerprint: key.owner for key in KEYS}
        return {owners[entry["name"]] for entry in ledger if entry["kind"] == "rpm_key"}

    def upload(self, package: Package, key: Key = DISTRIBUTION_KEY) -> dict:
        self.host.put("/srv/own.rpm", build_rpm(package, key))
        return {"kind": "files", "files": ["/srv/own.rpm"]}


@pytest.fixture(params=REPOSITORIES)
def lab(request: pytest.FixtureRequest) -> Iterator[Lab]:
    with Bed() as bed:
        bed.mirror.publish(REPOSITORIES[request.param], [OLDER_TOOL, TOOL])
        yield Lab(bed, request.param, bed.start(request.param))


def steps(result: dict) -> dict[str, tuple]:
    assert not result["failed"], result["msg"]
    return {step["name"]: (step["before"], step["after"]) for step in result["packages"]}


def test_looking_changes_nothing_and_survives_a_broken_repository(lab: Lab) -> None:
    lab.publish(OLDER_TOOL, TOOL, Package("nsight-systems-arm", arch="arm64"))
    lab.add_repository("broken", f"{lab.bed.mirror.url}/absent")
    list_logs = "find /var/log -type f \\( -path '*dnf*' -o -path '*zypp*' -o -name 'hawkey*' \\) -ls"
    before, logs = lab.host.snapshot(), lab.host.run(list_logs).stdout

    looked = call(lab.host, "package_offers", prefix="nsight-", source=lab.source())
    checked = call(lab.host, "packages", specs=[SPEC], source=lab.source(), check_mode=True)

    locations = {offer["spec"]: offer["location"] for offer in looked["offers"]}
    assert locations == dict.fromkeys([OLDER_SPEC, SPEC], lab.source()["url"])
    refusals = {
        offer["spec"]: offer["simulation"]["refusal"] for offer in looked["offers"] if offer["simulation"]
    }
    assert refusals == {SPEC: None}
    assert ["repository broken" in note for note in looked["notes"]] == [True]
    assert steps(checked) == {"glib2": (None, "2.68.4-1"), TOOL.name: (None, "2.0-1")}
    assert before.changed_files(lab.host.snapshot()) == []
    assert lab.host.run(list_logs).stdout == logs


def test_install_rerun_downgrade_and_disable_our_repository_again(lab: Lab) -> None:
    unused = "compute/cuda/repos/rhel9/x86_64"
    lab.bed.mirror.publish(unused, [], STRANGERS_KEY)
    lab.host.put("/etc/pki/rpm-gpg/unused", STRANGERS_KEY.armored)
    lab.add_repository("unused", f"{lab.bed.mirror.url}/{unused}\ngpgkey=file:///etc/pki/rpm-gpg/unused")
    before, keys = lab.host.snapshot(), lab.keys_in_rpm()
    one_run = {"source": lab.source(), "access": {"run_id": "one"}}
    call(lab.host, "package_offers", prefix="nsight-", **one_run)
    assert set(steps(call(lab.host, "packages", specs=[SPEC], **one_run))) == {"glib2", TOOL.name}
    indexes = [request.path for request in lab.bed.mirror.requests() if "primary" in request.path]
    assert len(indexes) == len(set(indexes)) >= 2, "the second call has the first one's indexes"
    lab.host.run("rm -r /var/tmp/gpulab-profiling-packages-run-one")  # as the controller would
    assert before.changed_packages(lab.host.snapshot()) == ["glib2", "gpg-pubkey", TOOL.name]
    assert "enabled=0" in lab.host.run(f"cat {REPO_FOLDERS[lab.kind]}/gpulab-profiling-nvidia.repo").stdout
    assert lab.keys_in_ledger() == lab.keys_in_rpm() - keys == NEW_KEYS[lab.kind]
    assert [path for path in before.changed_files(lab.host.snapshot()) if "Basesystem" in path] == []

    lab.bed.mirror.publish("baseos", [GLIB, Package("glib2", "3.0-1")])
    assert not call(lab.host, "packages", specs=[SPEC, "glib2", "/bin/sh"], source=lab.source())["changed"]

    downgrade = call(lab.host, "packages", specs=[OLDER_SPEC], source=lab.source())
    assert steps(downgrade) == {TOOL.name: ("2.0-1", "1.0-1")}
    assert lab.host.snapshot().packages[TOOL.name] == "1.0-1"

    file = f"{REPO_FOLDERS[lab.kind]}/gpulab-profiling-nvidia.repo"
    enable, listing = {
        "rhel9": (f"sed -i s/^enabled=0/enabled=1/ {file}", "dnf repolist --enabled"),
        "sles15": ("zypper modifyrepo --enable gpulab-profiling-nvidia", "zypper repos --show-enabled-only"),
    }[lab.kind]
    assert "gpulab-profiling" in lab.host.run(f"{enable} >&2 && {listing}").stdout

    assert [call(lab.host, "sources_off")["changed"] for _ in range(2)] == [True, False]
    assert "gpulab-profiling" not in lab.host.run(listing).stdout


def test_a_wrong_key_or_an_unreadable_repository_is_refused(lab: Lab) -> None:
    before = lab.host.snapshot()
    absent = lab.source() | {"url": f"{lab.bed.mirror.url}/absent"}
    assert call(lab.host, "packages", specs=[SPEC], source=absent)["cause"] == "source_unavailable"
    lab.publish(TOOL, key=STRANGERS_KEY)
    assert call(lab.host, "packages", specs=[SPEC], source=lab.source())["cause"] == "wrong_key"
    assert before.changed_files(lab.host.snapshot()) == []


def test_a_package_from_another_signer_is_not_installed(lab: Lab) -> None:
    lab.publish(TOOL, key=STRANGERS_KEY)
    source = lab.source()
    lab.add_repository("theirs", f"{source['url']}\ngpgkey={source['key_url']}")
    before = lab.host.snapshot()
    refused = call(lab.host, "packages", specs=[SPEC])
    assert refused["failed"]
    assert lab.kind != "rhel9" or "rpm --import" in refused["msg"]
    assert before.changed_packages(lab.host.snapshot()) == []


@pytest.mark.parametrize("lab", ["rhel9"], indirect=True)
def test_dnf_checks_signed_indexes_with_a_cold_cache(lab: Lab) -> None:
    lab.host.put("/etc/dnf/dnf.conf", "[main]\ngpgcheck=1\nrepo_gpgcheck=1\n")
    lab.host.run("cd /etc/pki/rpm-gpg && mv distribution distribution-9")
    lab.host.run("sed -i '/^gpgkey/s/$/-$releasever/' /etc/yum.repos.d/baseos.repo")
    other = "compute/cuda/repos/rhel9/x86_64"
    lab.bed.mirror.publish(other, [Package("glib2", "3.0-1")], STRANGERS_KEY)
    url = f"{lab.bed.mirror.url}/{other}"
    lab.add_repository("theirs", f"{url}\ngpgkey={url}/D42D0685.pub")

    installed = call(lab.host, "packages", specs=[SPEC], source=lab.source())

    assert steps(installed) == {"glib2": (None, "2.68.4-1"), TOOL.name: (None, "2.0-1")}
    assert lab.keys_in_ledger() == lab.keys_in_rpm() == NEW_KEYS["rhel9"]


def test_the_driver_and_removals_are_refused(lab: Lab) -> None:
    lab.bed.mirror.publish("baseos", [GLIB, Package("cuda-drivers")])
    lab.publish(
        Package("nsight-a", depends=("cuda-drivers",)), Package("nsight-b", conflicts=("system-release",))
    )
    before = lab.host.snapshot()
    assert call(lab.host, "packages", specs=["nsight-a"], source=lab.source())["cause"] == "driver_at_risk"
    assert "conflicts with" in call(lab.host, "packages", specs=["nsight-b"], source=lab.source())["msg"]
    assert before.changed_files(lab.host.snapshot()) == []


def test_the_hosts_entry_is_reused_and_its_locks_hold(lab: Lab) -> None:
    lab.add_repository("theirs", lab.source()["url"].replace("x86_64", "$basearch/"))
    if lab.kind == "rhel9":
        lab.host.put("/etc/dnf/plugins/versionlock.list", f"!{TOOL.name}-0:2.0-1.*\n")
    else:
        lab.host.run(f"zypper addlock '{TOOL.name}>1.5'")
    offers = call(lab.host, "package_offers", prefix="nsight-", source=lab.source())["offers"]
    assert [offer["spec"] for offer in offers] == [OLDER_SPEC]
    assert TOOL.name in steps(call(lab.host, "packages", specs=[OLDER_SPEC], source=lab.source()))
    assert "gpulab-profiling" not in lab.host.run(f"ls {REPO_FOLDERS[lab.kind]}").stdout


def test_the_users_own_rpm(lab: Lab) -> None:
    [nsys] = nsys_packages(OLDER, bare=None, depends=RPM_DEPENDS)
    source = lab.source() | lab.upload(nsys, NVIDIA_KEY)
    [offer] = call(lab.host, "package_offers", prefix="nsight-", source=source)["offers"]
    assert (offer["name"], offer["location"], offer["builds"]) == (nsys.name, "own.rpm", ["x64"])
    assert set(steps(call(lab.host, "packages", specs=[offer["spec"]], source=source))) == {
        "glib2",
        nsys.name,
    }
    assert OLDER in lab.host.run("nsys --version", "ann").stdout


def test_a_corrupt_or_foreign_rpm_is_refused(lab: Lab) -> None:
    source = lab.upload(Package("nsight-systems-arm", arch="arm64"))
    foreign = call(lab.host, "packages", specs=["nsight-systems-arm"], source=source)
    assert (foreign["cause"], foreign["msg"]) == (
        "bad_file",
        "own.rpm is for aarch64, and this host is x86_64",
    )

    lab.upload(TOOL)
    lab.host.run("truncate --size=-20 /srv/own.rpm")
    before = lab.host.snapshot()
    assert call(lab.host, "packages", specs=[SPEC], source=source)["cause"] == "bad_file"
    assert before.changed_files(lab.host.snapshot()) == []


@pytest.mark.parametrize("lab", ["sles15"], indirect=True)  # dnf's is in test_gpu_tools.
def test_a_bundle_gives_a_host_without_a_network_only_what_it_lacks(lab: Lab) -> None:
    glibc = Package("glibc", "2.34-1")  # which the stand-ins' base package provides
    lab.bed.mirror.publish("baseos", [Package("glib2", "2.68.4-1", depends=("glibc",)), glibc])
    call(lab.host, "packages", specs=["glib2"])
    before = lab.host.snapshot()
    download = call(lab.host, "package_download", specs=[SPEC], source=lab.source(), dest="/srv/bundle.tar")
    assert set(download["files"]) == {
        *(f"{SPEC}.rpm", "glib2-2.68.4-1.x86_64.rpm", "glibc-2.34-1.x86_64.rpm", "nvidia-pinned-keys.asc")
    }
    # zypper rewrites its cookie jar at every download.
    assert set(before.changed_files(lab.host.snapshot())) - {"/var/lib/YaST2/cookies"} == {"/srv/bundle.tar"}

    offline = lab.bed.start(lab.kind, "offline", network="none")
    offline.put("/srv/bundle.tar", base64.b64decode(lab.host.run("base64 /srv/bundle.tar").stdout))
    installed = call(
        offline, "packages", specs=[SPEC], source={"kind": "bundle", "files": ["/srv/bundle.tar"]}
    )
    assert set(steps(installed)) == {"glib2", TOOL.name}
    assert TOOL.name in offline.snapshot().packages


def test_through_an_authenticating_proxy_with_a_private_authority(lab: Lab) -> None:
    host, proxy = lab.bed.start(lab.kind, "proxied", network="proxy"), lab.bed.proxy
    install = functools.partial(call, host, "packages", specs=[SPEC], source=lab.source(proxy.mirror_url))
    assert "CERTIFICATE_VERIFY_FAILED" in install(access={"proxy": proxy.url})["msg"]
    access = {"proxy": proxy.url, "ca_certificate": proxy.ca_certificate.read_text()}
    assert set(steps(install(access=access))) == {"glib2", TOOL.name}
    assert host.run("grep -rls proxy-secret /etc /var /root", check=False).stdout == ""


def test_a_mirrors_password_is_used_and_not_kept(lab: Lab, tmp_path: Path) -> None:
    server = web_server(lab.bed.mirror.root, tmp_path / "log", Conduct(login="lab:mirror@secret"))
    lab.bed.network.admit(server.server_port)
    with serving(server):
        source = lab.source(f"http://127.0.0.1:{server.server_port}")
        access = {"credentials": "lab:mirror%40secret"}
        assert TOOL.name in steps(call(lab.host, "packages", specs=[SPEC], source=source, access=access))
    assert lab.host.run("grep -rlsE 'mirror(@|%40)secret' /etc /var /root", check=False).stdout == ""
