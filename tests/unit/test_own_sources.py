"""A repository of ours that somebody has enabled is found, and disabled again."""

import pytest

from plugins.module_utils._provisioner.facts import repositories
from plugins.module_utils._provisioner.packages import own_sources

APT = "etc/apt/sources.list.d/gpulab-profiling-nvidia.sources"
DNF = "etc/yum.repos.d/gpulab-profiling-cuda.repo"
ZYPPER = "etc/zypp/repos.d/gpulab-profiling-cuda.repo"
STANZA = "# Ours.\nTypes: deb\nURIs: http://mirror.example/a\nSuites: /\n"
SECTION = "# Ours.\n[cuda]\nbaseurl=http://mirror.example/a\n"


@pytest.mark.parametrize(
    ("name", "edited", "expected"),
    [
        (APT, f"{STANZA}Enabled: yes\n", f"{STANZA}Enabled: no\n"),
        (APT, f"{STANZA}enabled:true\n# Mine.\n", f"{STANZA}Enabled: no\n# Mine.\n"),
        (APT, f"{STANZA}# Enabled: no", f"{STANZA}# Enabled: no\nEnabled: no\n"),
        (APT, f"# Alone.\n\n{STANZA}\n{STANZA}", f"# Alone.\n\n{STANZA}Enabled: no\n\n{STANZA}Enabled: no\n"),
        (DNF, f"{SECTION}enabled = 1\ngpgcheck=1\n", f"{SECTION}enabled=0\ngpgcheck=1\n"),
        (DNF, f"{SECTION}enabled_metadata=1\n", f"{SECTION}enabled_metadata=1\nenabled=0\n"),
        (ZYPPER, f"{SECTION}enabled=0\n\n[b]\n", f"{SECTION}enabled=0\n\n[b]\nenabled=0\n"),
    ],
)
def test_only_the_switch_changes(tree, name, edited, expected):
    root = tree({name: edited})
    assert repositories.describe(root)["ours_enabled"] == [f"/{name}"]
    assert own_sources.enabled_files(root) == {root / name: expected.encode()}

    (root / name).write_text(expected)
    assert own_sources.enabled_files(root) == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (APT.replace("nvidia", "components"), STANZA),
        (APT.replace("nvidia", "architectures"), STANZA),
        (APT.replace("gpulab-profiling-", ""), STANZA),
        (DNF.replace("gpulab-profiling-", ""), SECTION),
        (DNF, "not a repository\n"),
    ],
)
def test_other_files_are_left_alone(tree, name, text):
    assert own_sources.enabled_files(tree({name: text})) == {}
