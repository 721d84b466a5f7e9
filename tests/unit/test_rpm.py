"""Repository files, version locks, and what dnf and zypper print."""

import pytest

from plugins.module_utils._common.commands import Output
from plugins.module_utils._common.errors import Failure
from plugins.module_utils._provisioner.facts import repositories
from plugins.module_utils._provisioner.packages import (
    dnf,
    rpm_index,
    rpm_keys,
    rpm_repos,
    zypper,
)
from plugins.module_utils._provisioner.packages.rpm_files import Rpm
from plugins.module_utils._provisioner.readers import (
    installed_packages,
    rpm_locks,
)
from plugins.plugin_utils._provisioner.rules.diagnosis import (
    repositories as health,
)
from plugins.plugin_utils._provisioner.rules.platforms import (
    sources,
    systems,
)

from . import hosts
from .support import sample

NSYS = Rpm("nsight-systems-cli-2024.1.1", "2024.1.1.59_3380207-0", "aarch64")


@pytest.mark.parametrize(
    ("edition", "spec"),
    [("1.2-3", "a-1.2-3.noarch"), ("0:1.2-3", "a-1.2-3.noarch"), ("10:1.2-3", "a-10:1.2-3.noarch")],
)
def test_an_epoch_is_in_the_spec_but_not_in_the_version(edition, spec):
    package = Rpm("a", edition, "noarch")
    assert (package.spec, package.version) == (spec, "1.2-3")


@pytest.mark.parametrize(
    ("edition", "expected"),
    [("3:1.2-4.el9", {"epoch": "3", "ver": "1.2", "rel": "4.el9"}), ("1.2", {"epoch": "0", "ver": "1.2"})],
)
def test_an_edition_in_an_index(edition, expected):
    assert rpm_index.edition_attributes(edition) == expected


@pytest.mark.parametrize(
    ("arch", "expected"), [("x86_64", "glibc"), ("noarch", "glibc"), ("i686", "glibc.i686")]
)
def test_a_foreign_package_is_named_apart(arch, expected):
    assert installed_packages.rpm_name("glibc", arch, "x86_64") == expected


REPO_FILE = """\
# a comment
[base]
name = Base: 100% of $releasever
baseurl=https://a.example/$releasever/os
        https://b.example/os?token=a=b
[debug]
enabled=False
[tools]
enabled = 1
"""


def test_enabled_repositories_survive_being_written_again():
    found = rpm_repos.enabled(REPO_FILE)
    assert list(found) == ["base", "tools"]
    assert found["base"]["baseurl"].split() == [
        "https://a.example/$releasever/os",
        "https://b.example/os?token=a=b",
    ]
    assert rpm_repos.enabled(rpm_repos.render(found).decode()) == found


@pytest.mark.parametrize(
    ("repository", "expected"),
    [
        (
            {"baseurl": "https://a.example/${releasever}/$other/,https://b.example"},
            "https://a.example/9/$other",
        ),
        ({"baseurl": "https://ann:secret@a.example/os/?token"}, "https://a.example/os"),
        ({"metalink": "https://a.example/metalink?repo=x"}, "https://a.example/metalink"),
        ({}, ""),
    ],
)
def test_a_repositorys_address_is_shown_without_secrets(repository, expected):
    assert rpm_repos.location(repository, {"releasever": "9"}) == expected


@pytest.mark.parametrize(
    ("line", "allowed", "held"),
    [
        (f"{NSYS.name}-0:{NSYS.edition}.*", True, True),
        (f"0:{NSYS.name}-{NSYS.edition}.*", True, True),
        (f"{NSYS.name}-0:2024.1.1.50-0.*", False, True),
        (f"0:{NSYS.name}-2024.1.1.50-0.*", False, True),
        (f"!{NSYS.name}-0:{NSYS.edition}.*", False, False),
        (f"!{NSYS.name}-0:2024.1.1.50-0.*", True, False),
        (f"# {NSYS.name}-0:2024.1.1.50-0.*", True, False),
        ("bash-0:5.1.8-9.el9.*", True, False),
    ],
)
def test_dnfs_version_locks(line, allowed, held):
    text = f"\n# Added lock on Tue Dec  1 09:30:00 2026\n{line}\n"
    assert rpm_locks.dnf_allows(rpm_locks.dnf_locks(text), NSYS.name, NSYS.version) == allowed
    assert (NSYS.name in rpm_locks.held_names(text, "")) == held


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("type: package\n", ["nsight-*"]),
        ("", ["nsight-*"]),
        ("type: pattern\n", []),
        ("type: package\nrepo: cuda\n", []),
        ("type: package\nversion: > 2025\n", []),
    ],
)
def test_zyppers_locks(fields, expected):
    text = f"\ntype: package\nsolvable_name: vim\n\n{fields}match_type: glob\nsolvable_name: nsight-*\n"
    assert rpm_locks.held_names("", text) == ["vim", *expected]


@pytest.mark.parametrize(
    ("fate", "arrives"),
    [
        *((fate, True) for fate in ("installed", "an upgrade", "a downgrade", "reinstalled")),
        *((fate, False) for fate in ("upgraded", "downgraded", "erased", "obsoleted")),
    ],
)
def test_dnfs_steps(fate, arrives):
    verbose = (
        "--> Starting dependency resolution\n"
        f"---> Package {NSYS.name}.aarch64 {NSYS.edition} will be {fate}\n"
        "--> Finished dependency resolution\n"
    )
    assert dnf.parse_steps(verbose) == (([NSYS], []) if arrives else ([], [NSYS]))


def test_a_dnf_transaction_that_cannot_be_read_is_not_taken_for_an_empty_one():
    assert dnf.parse_steps("Dependencies resolved.\nNothing to do.\n") == ([], [])
    with pytest.raises(Failure, match="cannot read"):
        dnf.parse_steps("Installing:\n nvidia-driver x86_64 3:580-1 cuda 4 M\n\nTransaction Summary\n")


def test_why_dnf_went_on_without_a_repository():
    stderr = (
        "Errors during downloading metadata for repository 'cuda':\n"
        "  - Status code: 404 for https://a.example/repodata/repomd.xml\n"
        "Error: Failed to download metadata for repo 'cuda': All mirrors were tried\n"
        "Error: Failed to download metadata for repo 'tools': repomd.xml GPG signature verification error\n"
        "Ignoring repositories: cuda, tools\n"
    )
    assert dnf.parse_ignored(stderr) == {
        "cuda": "Status code: 404 for https://a.example/repodata/repomd.xml",
        "tools": "repomd.xml GPG signature verification error",
    }
    assert dnf.parse_ignored("") == {}


@pytest.mark.parametrize(
    ("status", "listed"),
    [("  ", True), ("v ", True), ("i+", True), ("il", True), (" l", False), ("vl", False)],
)
def test_zyppers_search_leaves_out_what_a_lock_forbids(status, listed):
    table = (
        "Loading repository data...\n\n"
        "S  | Name | Type    | Version | Arch | Repository\n"
        "---+------+---------+---------+------+-----------\n"
        f"{status} | {NSYS.name} | package | {NSYS.edition} | aarch64 | cuda\n"
    )
    assert zypper.parse_search(table) == ([(NSYS, "cuda")] if listed else [])


def test_zyppers_summary():
    xml = f"""<?xml version='1.0'?><stream><message type="info">Resolving...</message><install-summary>
    <to-install>
      <solvable type="package" name="{NSYS.name}" edition="{NSYS.edition}" arch="aarch64"/>
      <solvable type="pattern" name="devel" edition="1-1" arch="aarch64"/>
    </to-install>
    <to-upgrade>
      <solvable type="package" name="glibc" edition="2.38-2" arch="aarch64" edition-old="2.38-1"/>
    </to-upgrade>
    <to-remove><solvable type="package" name="vim" edition="9-1" arch="aarch64"/></to-remove>
    </install-summary></stream>"""
    assert zypper.parse_summary(xml) == ([NSYS, ("glibc", "2.38-2", "aarch64")], [("vim", "9-1", "aarch64")])


@pytest.mark.parametrize(
    ("stdout", "expected"),
    [
        (
            '<stream><message type="info">Hi</message><message type="error">No\n key.</message></stream>',
            "No key.",
        ),
        (
            "<stream><prompt><description>nothing provides libx</description></prompt></stream>",
            "nothing provides libx",
        ),
        ("<stream><message", "last words"),
        ("<stream/>", "last words"),
    ],
)
def test_zyppers_errors(stdout, expected):
    assert zypper.explain(Output(4, stdout, "last words")) == expected


def test_a_download_does_not_give_zypper_the_cache_of_the_replaced_database(tree):
    manager = zypper.Zypper.__new__(zypper.Zypper)
    manager.root = tree({f"var/cache/zypp/solv/{name}/solv": "" for name in ("@System", "baseos")})
    cached = []

    def stand_in_zypper(*_arguments, **_options):
        cached.extend(path.parent.name for path in manager.root.rglob("solv/*/solv"))
        return Output(0, "", "")

    manager._run_in_root = stand_in_zypper
    manager.download_into_root(["glib2"])
    assert cached == ["baseos"]


CUDA = "https://developer.download.nvidia.com/compute/cuda/repos/rhel$releasever/$basearch"
OLD_KEY, NEW_KEY = sources.DEVTOOLS_KEY, systems.RPM_KEY.fingerprint


@pytest.mark.parametrize("folder", [rpm_repos.DNF_FOLDER, rpm_repos.ZYPPER_FOLDER], ids=["dnf", "zypper"])
@pytest.mark.parametrize(
    ("options", "in_rpm", "is_missing"),
    [
        pytest.param(f"gpgkey={CUDA}/7fa2af80.pub", [OLD_KEY], True, id="from before 2022"),
        pytest.param(f"gpgkey={CUDA}/7fa2af80.pub", [OLD_KEY, NEW_KEY], False, id="imported by hand"),
        pytest.param(f"gpgkey={CUDA}/D42D0685.pub", [], False, id="not yet imported"),
        pytest.param("gpgkey=file://ROOT/other.asc", [], True, id="another key on the host"),
        pytest.param("", [], True, id="no key"),
        pytest.param("gpgkey=https://lab.example/nvidia.asc", [], False, id="cannot tell"),
        pytest.param("gpgcheck=0", [], False, id="not checked"),
        pytest.param("enabled=0", [], False, id="disabled"),
    ],
)
def test_the_key_of_nvidias_rpm_repository(tree, monkeypatch, folder, options, in_rpm, is_missing):
    root = tree(
        {
            "etc/os-release": "ID=rhel\nVERSION_ID=9\n",
            "etc/dnf/dnf.conf": "[main]\ngpgcheck=True\n",
            f"{folder}/broken.repo"[1:]: "no section",
            "other.asc": sample("key-first.asc"),
        }
    )
    tree({f"{folder}/cuda.repo"[1:]: f"[cuda]\nbaseurl={CUDA}\n{options}\n".replace("ROOT", str(root))})
    monkeypatch.setattr(rpm_keys, "trusted_by_host", lambda: dict.fromkeys(in_rpm, b""))

    found = health.findings(hosts.make("rhel9", {"repositories": repositories.describe(root)}))

    assert [finding.id for finding in found] == ["repository_key_missing"] * is_missing
    for finding in found:
        assert finding.evidence.startswith(f"{folder}/cuda.repo lists")
        assert finding.evidence.endswith("rpm lacks its key 9CD0A493D42D0685.")
