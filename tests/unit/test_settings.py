"""Settings as people type them in YAML, in INI files and after -e."""

from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from plugins.plugin_utils._provisioner.ansible_adapter import variables
from plugins.plugin_utils._provisioner.settings import schema, spelling

FINGERPRINT = "AE09FE4BBD223A84B2CCFCE3F60F4B3D7FA2AF80"
AS_GPG_PRINTS_IT = "AE09 FE4B BD22 3A84 B2CC  FCE3 F60F 4B3D 7FA2 AF80"
SHA256 = "ab" * 32
REPOSITORY = {"url": "https://lab.example", "key_url": "https://lab.example/k", "fingerprints": FINGERPRINT}
CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


def value_of(name, typed):
    return getattr(schema.load({f"profiling_{name}": typed}), name)


def problems(written):
    with pytest.raises(schema.BadSettings) as error:
        schema.load(written)
    return error.value.problems


@pytest.mark.parametrize("unset", [None, ""])
@pytest.mark.parametrize(
    ("name", "default"),
    [
        ("hosts", ("all",)),
        ("users", ()),
        ("tools", ("nsys",)),
        ("source", "auto"),
        ("nvidia_url", "https://developer.download.nvidia.com"),
        ("nsys_version", "auto"),
        ("perf_event_paranoid", 1),
        ("fail_on", ("not_ready", "error", "unreachable")),
        ("report_dir", Path("profiling-report").absolute()),
    ],
)
def test_the_public_defaults(name, default, unset):
    assert value_of(name, unset) == default


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("users", ["ann", "bob", "ann"], ("ann", "bob")),
        ("users", "ann", ("ann",)),
        ("users", "ann,bob,", ("ann", "bob")),
        ("users", "ann bob", ("ann", "bob")),
        ("users", "[ann, bob]", ("ann", "bob")),
        ("users", """["ann", 'bob']""", ("ann", "bob")),
        ("users", "%domain users", ("%domain users",)),
        ("users", "ann, %domain users", ("ann", "%domain users")),
        ("users", "%students %staff", ("%students", "%staff")),
        ("users", "LAB\\Ann", ("LAB\\Ann",)),
        ("users", "LAB\ann,LAB\nick,LAB\tom", ("LAB\\ann", "LAB\\nick", "LAB\\tom")),  # as -e delivers them
        ("users", ["lab\bob"], ("lab\\bob",)),
        ("users", "ann\nbob", ("ann", "bob")),
        ("users", ["012345"], ("012345",)),
        ("capture_environment", {"CUDA_VISIBLE_DEVICES": 1}, {"CUDA_VISIBLE_DEVICES": "1"}),
        ("hosts", "gpu:&lab:!ws1", ("gpu:&lab:!ws1",)),
        ("hosts", "jetsons[0]", ("jetsons[0]",)),
        ("hosts", "ws1,nodes[0:3]", ("ws1", "nodes[0:3]")),
        ("hosts", "[ws1, nodes[0:3]]", ("ws1", "nodes[0:3]")),
        ("no_proxy", "localhost,[::1]", ("localhost", "[::1]")),
        ("capture_environment", "CUDA_VISIBLE_DEVICES=0,1 B=2", {"CUDA_VISIBLE_DEVICES": "0,1", "B": "2"}),
        ("capture_environment", {"OPTIONS": "a=1,b=2"}, {"OPTIONS": "a=1,b=2"}),
        ("source", " NVIDIA ", "nvidia"),
        ("nsys_version", "Latest", "latest"),
        ("nsys_version", "v2025.20", (2025, 20)),
        ("nsys_version", 2025, (2025,)),
        ("nsys_version", "2025.1", (2025, 1)),
        ("nsys_version", "v2025.3.1", (2025, 3, 1)),
        ("nsys_gui_version", "2024.4.1.61-244134315967v0", (2024, 4, 1)),
        ("perf_event_paranoid", 0, 0),
        ("perf_event_paranoid", "-1", -1),
        ("perf_event_paranoid", "Unchanged", "unchanged"),
        ("nsys_same_release", "yes", True),
        ("nsys_same_release", "False", False),
        ("chroot", "true", True),
        ("chroot", False, False),
        ("loaders", "arm64,i686,aarch64", ("aarch64", "i386")),
        ("gpu", "Volta", ("volta",)),
        ("fail_on", "not-ready", ("not_ready",)),
        ("fail_on", [], ()),
        ("fail_on", "[]", ()),
        ("nvidia_url", "http://[::1]:8080/nv/", "http://[::1]:8080/nv"),
        ("proxy", "http://ann:p%40ss@proxy.example:3128", "http://ann:p%40ss@proxy.example:3128"),
        ("nvidia_fingerprints", AS_GPG_PRINTS_IT, (FINGERPRINT,)),
        ("nvidia_fingerprints", [AS_GPG_PRINTS_IT], (FINGERPRINT,)),
        ("nvidia_fingerprints", f"0x{FINGERPRINT.lower()} {'B' * 40}", (FINGERPRINT, "B" * 40)),
        ("bundle_dir", "~/bundles", Path.home() / "bundles"),
    ],
)
def test_what_people_type(name, typed, expected):
    assert value_of(name, typed) == expected


FILE = {
    "src": "https://files.example/nsys%202021.deb?token=1",
    "sha256": f"sha256:{SHA256.upper()}",
    "arch": "arm64",
}


@pytest.mark.parametrize("typed", [[FILE], FILE, str([FILE])], ids=["list", "alone", "text"])
def test_a_file_entry(typed):
    (file,) = value_of("files", typed)
    assert (file.name, file.sha256, file.arch, file.is_url) == ("nsys 2021.deb", SHA256, "aarch64", True)


@pytest.mark.parametrize(
    ("name", "typed", "words"),
    [
        ("source", "nvida", "did you mean nvidia?"),
        ("source", "distribution", "did you mean distro?"),
        ("tools", ["nsight"], "not one of nsys"),
        ("tools", "nsy", "did you mean nsys?"),
        ("nsys_version", "lastest", "did you mean latest?"),
        ("nsys_version", "12.4", "not a release"),
        ("nsys_version", "2025.3.x", "not a release"),
        ("nsys_version", 2025.10, "v2025.1 or v2025.10"),
        ("nsys_version", 2025.20, "v2025.2 or v2025.20"),
        ("nsys_gui_version", 2025.3, "read as a number"),
        ("tool_versions", {"ncu": 2025.3}, "read as a number"),
        ("tool_versions", {"cupti": 13.0}, "read as a number"),
        ("release_rules", [{"first": 2025.3, "reason": "x"}], "read as a number"),
        ("release_rules", "[{'tool': 'cuda_gdb', 'last': 12.20, 'reason': 'x'}]", "read as a number"),
        ("repositories", [{**REPOSITORY, "suite": 24.10}], "read as a number"),
        ("nsys_gui_version", "latest", "not a release"),
        ("perf_event_paranoid", "unchange", "did you mean unchanged?"),
        ("perf_event_paranoid", 5, "from -1 to 4"),
        ("perf_event_paranoid", 1.5, "whole number"),
        ("perf_event_paranoid", False, "whole number"),
        ("proof_timeout", "3m", "whole number"),
        ("prove", "sometimes", "auto, always, never"),
        ("nsys_same_release", "maybe", "neither true nor false"),
        ("chroot", "atuo", "did you mean auto?"),
        ("gpu", "voltaa", "did you mean volta?"),
        ("loaders", "armfh", "did you mean armhf?"),
        ("fail_on", "notready", "did you mean not_ready?"),
        ("users", "[ann,", "cut short"),
        ("users", [{"name": "ann"}], "expected text"),
        ("users", [0o12345], "put it in quotes"),
        ("capture_command", ["chmod", 0o755], "put it in quotes"),
        ("capture_environment", {"SEED": 0o10}, "put it in quotes"),
        ("users", [False], "expected text"),
        ("users", "ann,bob # note", "ends in a comment"),
        ("report_dir", "/srv/reports ; note", "ends in a comment"),
        ("capture_environment", "A=1,B=2", "one variable or two"),
        ("nvidia_url", "mirror.example/nv", "http://"),
        ("nvidia_url", "ftp://mirror.example", "http://"),
        ("proxy", "http://proxy.example:port", "http://"),
        ("nvidia_fingerprints", "7fa2af80", "40 hexadecimal digits"),
        ("files", ["nsys.deb"], "mapping with the keys src, sha256"),
        ("files", [{"src": "nsys.deb"}], "lacks the key sha256"),
        ("files", [{"src": "nsys.deb", "sha265": SHA256}], "did you mean sha256?"),
        ("files", [{"src": "nsys.deb", "sha256": "abc"}], "64 hexadecimal digits"),
        ("files", [{"src": "nsys.dmg", "sha256": SHA256}], "nsys.dmg is not a .deb"),
        ("files", "[{src: nsys.deb}]", "YAML or JSON"),
        (
            "repositories",
            [{"url": "https://lab.example", "key_url": "https://lab.example/k"}],
            "fingerprints",
        ),
        ("release_rules", [{"first": "2025.3"}], "lacks the key reason"),
        (
            "release_rules",
            [{"first": "2025.3", "reason": "x", "effect": "forbidden"}],
            "did you mean forbid?",
        ),
        ("release_rules", [{"reason": "would forbid every release"}], "first"),
        ("release_rules", [{"first": "2025.3", "last": "2024.6", "reason": "would match none"}], "first"),
        ("library_packages", ["libtinfo5"], "expected a mapping"),
        ("ca_file", "/nonexistent/ca.pem", "No such file"),
        ("ca_file", __file__.replace("test_settings", "hosts"), "no PEM certificate"),
        ("report_dir", f"{__file__}/report", "not a folder"),
    ],
)
def test_a_bad_value_is_refused_with_its_setting_and_the_cause(name, typed, words):
    (problem,) = problems({f"profiling_{name}": typed})
    assert problem.startswith(f"profiling_{name}: ")
    assert words in problem


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("profiling_user", "profiling_users"),
        ("profiling_sorce", "profiling_source"),
        ("profiling_gpus", "profiling_gpu"),
        ("profiling_nsys_verison", "profiling_nsys_version"),
        ("profiling_report-dir", "profiling_report_dir"),
        ("profiling_perf_event_paranoyd", "profiling_perf_event_paranoid"),
        ("PROFILING_USERS", "profiling_users"),
        ("profilng_users", "profiling_users"),
    ],
)
def test_a_misspelt_name_is_given_the_nearest(typed, meant):
    assert problems({typed: "x"}) == [f"{typed} is not a setting; did you mean {meant}?"]


OTHER_ROLES = (
    "dir port url timeout version name command mode folder cpu cpu_counters log_file report_url ports"
)


@pytest.mark.parametrize("name", [f"profiling_{word}" for word in OTHER_ROLES.split()])
def test_another_roles_variable_with_our_prefix_stops_no_host(name):
    assert schema.load({name: "x"}) == schema.load({})
    assert spelling.unknown_names([name], schema.FIELDS) == [name]


def test_other_roles_variables_are_neither_judged_nor_expanded():
    others = dict.fromkeys(("proxy", "profile", "postfix_users", "prometheus_version"), "{{ undefined }}")
    assert schema.load(*variables.with_settings_expanded(others, pytest.fail)) == schema.load({})


def test_every_problem_is_told_at_once():
    assert len(problems({"profiling_user": "ann", "profiling_source": "x", "profiling_prove": "y"})) == 3


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("proxy", "http://ann:hunter2/x@proxy.example"),
        ("proxy", "ann:hunter2@proxy.example:3128"),
        ("nvidia_url", "https://ann:hunter2#@mirror.example"),
        ("nvidia_url", ["https://ann:hunter2@mirror.example"]),
        ("files", [{"src": "https://ann:hunter2@files.example/nsys.zip", "sha256": SHA256}]),
    ],
)
def test_an_error_never_repeats_a_password(name, typed):
    assert "hunter2" not in problems({f"profiling_{name}": typed})[0]


def test_only_the_certificates_of_a_ca_file_go_to_hosts(tree):
    root = tree({"ca.pem": f"-----BEGIN PRIVATE KEY-----\nBBBB\n-----END PRIVATE KEY-----\n{CERTIFICATE}"})
    assert value_of("ca_file", str(root / "ca.pem")) == CERTIFICATE


scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text("[]{}'\",:%@/. 0125ahtp\n\0", max_size=12)
)
keys = st.sampled_from(["src", "sha256", "url", "first", "reason", 1])


@given(
    scalars | st.lists(scalars | st.dictionaries(keys, scalars), max_size=2) | st.dictionaries(keys, scalars)
)
@example("{{1}}")
def test_no_value_gives_a_traceback(typed):
    # A name that is no setting makes sure that there is something to raise.
    found = problems({**dict.fromkeys(schema.FIELDS, typed), "profiling_user": 1})
    assert all(problem.startswith("profiling_") for problem in found)
