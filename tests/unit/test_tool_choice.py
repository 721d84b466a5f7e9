"""Which release of each tool beside nsys a host gets, and how it reaches users."""

import pytest

from plugins.module_utils._common import launcher_script
from plugins.plugin_utils._common.findings import Stop
from plugins.plugin_utils._provisioner.model.catalog import TOOLS
from plugins.plugin_utils._provisioner.rules.platforms import sources
from plugins.plugin_utils._provisioner.rules.releases import every_tool
from plugins.plugin_utils._provisioner.rules.releases.chooser import (
    Chooser,
)
from plugins.plugin_utils._provisioner.rules.roles.tools import (
    command,
    plan,
)

from . import hosts
from .hosts import V100, copy, gpu, installed, make
from .shop import Shop, choose, cli, full, offer
from .support import ids

NCU = [
    offer(f"nsight-compute-{v}", f"{v}.2-1")
    for v in ("2019.5.0", "2022.3.0", "2024.3.1", "2025.2.1", "2026.1.1")
]
CUDA = [
    offer(f"cuda-{part}-{v.replace('.', '-')}", f"{v}.1-1")
    for part in ("gdb", "cupti", "nvvp")
    for v in ("11.8", "12.2", "12.4", "12.9", "13.0")
    if (part, v) != ("nvvp", "13.0")
]
GDB = "/usr/local/cuda-12.4/bin/cuda-gdb"


def toolkit(version):
    return {"cuda": {"nvcc": "/usr/local/cuda/bin/nvcc", "version": version}}


def has(tool, path, version, **changes):
    return {
        "tools": {tool: {"copies": [copy("0", None, path=path, version=version, helper=None, **changes)]}}
    }


@pytest.mark.parametrize(
    ("tool", "patches", "expected"),
    [
        ("ncu", [], "2026.1.1"),
        ("ncu", [gpu("9.0", driver="580.65")], "2026.1.1"),
        ("ncu", [gpu("9.0", driver="570.86")], "2025.2.1"),
        ("ncu", [gpu("7.0", driver="580.65")], "2025.2.1"),
        ("ncu", [gpu("8.0", driver="470.57")], "2022.3.0"),
        ("ncu", [gpu("6.0")], "2019.5.0"),
        ("ncu", [{"system": {"glibc": "2.27"}}], "2025.2.1"),
        ("cuda_gdb", [], "13.0"),
        ("cuda_gdb", [gpu("8.0", driver="535.104")], "12.2"),
        ("cuda_gdb", [gpu("7.0", driver="580.65")], "12.9"),
        ("cuda_gdb", [gpu("8.0", driver="580.65"), toolkit("12.4")], "12.4"),
        ("cuda_gdb", [gpu("8.0", driver="570.86"), toolkit("12.6")], "12.9"),
        ("cuda_gdb", [toolkit("12.9"), has("cuda_gdb", GDB, "12.4")], "12.9"),
        ("cupti", [toolkit("11.8")], "11.8"),
        ("nvvp", [V100], "12.2"),
    ],
)
def test_the_release_fits_the_chip_the_driver_and_the_toolkit(tool, patches, expected):
    choice = choose(make("ubuntu2204", *patches), tool, devtools=NCU, cuda=CUDA)
    assert (choice.release, choice.findings) == (expected, [])


@pytest.mark.parametrize(
    ("tool", "patch", "words"),
    [
        ("nvvp", gpu("8.0"), "refuse Ampere"),
        ("nvvp", toolkit("13.0"), "CUDA 13 has no nvvp"),
        ("ncu", gpu("5.2"), "older than Pascal"),
    ],
)
def test_a_tool_that_cannot_work_is_refused_without_asking_a_source(tool, patch, words):
    shop = Shop(devtools=NCU, cuda=CUDA)
    with pytest.raises(Stop, match=words):
        shop.chooser(make("ubuntu2204", patch), tool=tool).choose()
    assert shop.asked == []


def test_a_pin_and_a_rule_hold_for_their_own_tool():
    rules = [{"tool": "ncu", "first": "2025.2", "reason": "ours"}]
    host = make("ubuntu2204", tool_versions={"cuda-gdb": "12.2"}, release_rules=rules)
    stock = {"devtools": [*NCU, cli("2026.5.1")], "cuda": CUDA}
    releases = [choose(host, tool, **stock).release for tool in ("cuda_gdb", "cupti", "ncu", "nsys")]
    assert releases == ["12.2", "13.0", "2024.3.1", "2026.5.1"]


def test_a_jetson_takes_its_own_builds():
    graphics = offer("nsight-graphics-for-embeddedlinux-2024.2.0.0", "2024.2.0.0-1")
    stock = {"jetson": [NCU[2], graphics, offer("nvidia-nsight-graphics", "6.2")], "devtools": NCU}
    host = make("ubuntu2204", hosts.jetson("36.4.3"))
    assert [choose(host, tool, **stock).release for tool in ("ncu", "graphics")] == ["2024.3.1", "2024.2.0"]


def choose_all(host, **stock):
    def one(tool, rules):
        return Chooser(host, tool, sources.for_host(host), Shop(**stock), other_rules=rules).choose()

    return every_tool.choose_all(host.settings.tools, one)


@pytest.mark.parametrize(
    ("patch", "expected"), [(V100, "2025.3.1"), (installed(copy("2024.6.2")), "2024.6.2")]
)
def test_the_gui_is_the_release_of_its_command_line_and_one_package_serves_both(patch, expected):
    host = make("ubuntu2204", patch, tools="nsys_ui,nsys")
    stock = [shape(release) for release in ("2024.6.2", "2025.3.1", "2026.5.1") for shape in (cli, full)]
    choices, _unmet = choose_all(host, devtools=stock)
    [install] = plan.decide(host, host.settings.tools, choices, with_launchers=False).plan["installs"]
    assert install["specs"] == [full(expected)["spec"]]


def test_one_tool_that_cannot_be_had_does_not_stop_the_others():
    choices, unmet = choose_all(make(tools="ncu,graphics"), devtools=NCU)
    assert (list(choices), ids(unmet)) == (["ncu"], ["tool_unavailable"])
    with pytest.raises(Stop):
        choose_all(make(tools="ncu,graphics"))


def steps(tool, *patches):
    host = make("debian12", *patches)
    return command.decide(host, TOOLS[tool], choose(host, tool)).plan


def test_debians_sanitizer_is_told_where_its_injection_library_is():
    folder = "/usr/lib/nvidia-cuda-toolkit/compute-sanitizer"
    program = "/usr/bin/compute-sanitizer"
    debians = has(
        "compute_sanitizer", program, "11.8.89", origin="distribution", stray_helper=f"{folder}/lib.so"
    )
    on_path = {"tools": {"compute_sanitizer": {"commands": {program: program}}}}
    [launcher] = steps("compute_sanitizer", debians, on_path)["launchers"]
    assert launcher["arguments"] == ["--injection-path", folder]


def test_a_link_to_cuda_gdb_gives_way_to_a_launcher():
    ours = "/usr/local/bin/cuda-gdb"
    linked = [has("cuda_gdb", GDB, "12.4"), {"tools": {"cuda_gdb": {"commands": {ours: GDB}}}}]
    assert steps("cuda_gdb", *linked)["launchers"][0]["path"] == ours
    assert (
        steps(
            "cuda_gdb", *linked, {"tools": {"cuda_gdb": {"launchers": {ours: launcher_script.render(GDB)}}}}
        )
        == {}
    )


def test_a_debugger_that_only_lacks_a_library_is_kept():
    lacking = has("cuda_gdb", GDB, "12.4", error="cannot open", missing_libraries=["libtinfo.so.5"])
    assert choose(make("debian12", lacking), "cuda_gdb", cuda=CUDA).path == GDB


def test_cupti_is_put_on_the_loaders_path_unless_it_is_there_or_a_users_own():
    library = "/usr/local/cuda-12.4/extras/CUPTI/lib64/libcupti.so.2024.1.1"
    cached = {"libraries": {"libcupti.so.12": library}}
    assert steps("cupti", has("cupti", library, "12.4")) == {"cupti_folders": [library.rpartition("/")[0]]}
    assert steps("cupti", has("cupti", library, "12.4"), cached) == {}
    with pytest.raises(Stop):
        steps("cupti", has("cupti", library, "12.4", root_owned=False))


def test_a_pin_beyond_the_gui_names_both_settings():
    with pytest.raises(Stop) as stop:
        choose(make(nsys_version="2025.3", nsys_gui_version="2024.6"), devtools=[cli("2025.3.1")])
    assert "profiling_nsys_version or profiling_nsys_gui_version" in stop.value.findings[0].remedy
