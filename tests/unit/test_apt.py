"""apt's source lists, by sources.list(5), and what apt-cache and apt-get print."""

import pytest

from plugins.module_utils._provisioner.packages import apt, apt_sources

URL = "https://mirror.example/os"
STANZA = f"Types: deb\nURIs: {URL}\nSuites: stable\nComponents: main\n"
STABLE = (URL, "stable", ["main"], {})
INLINE_KEY = (
    "Signed-By:\n -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n AAAA\n -----END PGP PUBLIC KEY BLOCK-----\n"
)


def read(name, text):
    return [entry[2:] for entry in apt_sources.entries({name: text})]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"deb {URL} stable main", [STABLE]),
        (f"  deb\t{URL}  stable main # contrib\r\n", [STABLE]),
        (f"deb {URL} /", [(URL, "/", [], {})]),
        (f'deb "{URL}" stable main', [STABLE]),
        (f"# deb {URL} stable main\ndeb-src {URL} stable main\n\ndeb {URL}", []),
        (
            f"deb [ arch=amd64,i386 signed-by=/k.gpg ] {URL} /",
            [(URL, "/", [], {"architectures": "amd64 i386", "signed-by": "/k.gpg"})],
        ),
        (
            f"deb [arch+=i386 arch-=armhf] {URL} /",
            [(URL, "/", [], {"architectures-add": "i386", "architectures-remove": "armhf"})],
        ),
        (
            "deb cdrom:[Debian GNU/Linux 12]/ stable main",
            [("cdrom:[Debian GNU/Linux 12]/", "stable", ["main"], {})],
        ),
    ],
)
def test_one_line_entries(text, expected):
    assert read("a.list", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (STANZA, [STABLE]),
        (STANZA.lower().rstrip(), [STABLE]),
        (f"{STANZA}\n{STANZA}".replace("\n", "\r\n"), [STABLE, STABLE]),
        (STANZA.replace("Suites", "# why\nSuites"), [STABLE]),
        (STANZA.replace("deb", "deb-src deb"), [STABLE]),
        (STANZA.replace("deb", "deb-src"), []),
        (f"{STANZA}Enabled: no\n\n{STANZA}Enabled: yes\n", [STABLE]),
        (STANZA.replace("stable", "stable\n updates"), [STABLE, (URL, "updates", ["main"], {})]),
    ],
)
def test_deb822_entries(text, expected):
    assert read("a.sources", text) == expected


@pytest.mark.parametrize(
    "text", [STANZA + INLINE_KEY, STANZA + "Architectures: amd64 i386\nSigned-By: /k.gpg\n"]
)
def test_a_stanza_written_from_an_entry_means_the_same(text):
    (entry,) = read("a.sources", text)
    assert entry[3]["signed-by"]
    assert read("b.sources", apt_sources.stanza(*entry)) == [entry]


def test_a_flat_repository_has_no_components_field():
    assert apt_sources.stanza(URL, "/", [], {}) == f"Types: deb\nURIs: {URL}\nSuites: /\n"


def test_only_the_files_that_apt_reads_are_read_and_their_bytes_survive(tree):
    names = ["b.sources", "a_1-x.list", "a.list.save", "a.list~", ".hidden.list", "with space.list"]
    root = tree({"sources.list": b"# caf\xe9\r\n", **{f"sources.list.d/{name}": "" for name in names}})
    lists = apt_sources.read_lists(root)
    assert list(lists) == ["sources.list", "sources.list.d/a_1-x.list", "sources.list.d/b.sources"]
    assert apt_sources.encode(lists["sources.list"]) == b"# caf\xe9\r\n"


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ("http://mirror.example/os/", True),  # as NVIDIA's guide writes it
        ("https://ann:secret@mirror.example/os", True),
        ("https://mirror.example/os2", False),
        ("https://mirror.example:8443/os", False),
    ],
)
def test_one_repository_under_two_spellings(other, same):
    assert apt_sources.same_repository(URL, other) == same


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("a.list", f"deb {URL} old main\n", f"deb {URL} stable main # ours\n"),
        ("a.list", "# note\n" + f"deb {URL} old main\n", f"deb [signed-by=/k.gpg] {URL} stable main\n"),
        ("a.sources", f"{STANZA}Architectures-Remove: s390x\n\n# note\n", STANZA + INLINE_KEY),
    ],
)
def test_excluding_architectures_changes_that_entry_and_nothing_else(name, first, second):
    text = first + second
    untouched, (*before, options) = read(name, text)
    for arch in ("armhf", "arm64"):
        text = apt_sources.without_architecture(text, apt_sources.entries({name: text})[1], arch)
    assert read(name, text) == [untouched, (*before, {**options, "architectures-remove": "armhf arm64"})]
    assert text.startswith(first)
    assert text.count("#") == (first + second).count("#")


POLICY = """\
nsight-systems-cli:
  Installed: (none)
  Candidate: (none)
  Version table:
nsight-systems:
  Installed: (none)
  Candidate: (none)
  Version table:
     2022.4.2.50~12.0.1-4build4 -1
        500 http://mirror.example/os noble/multiverse amd64 Packages
nsight-systems-2025.3.1:
  Installed: 2025.3.1.90-253135822126v0
  Candidate: 2025.3.1.90-253135822126v0
  Version table:
 *** 2025.3.1.90-253135822126v0 600
        600 https://ann:secret@mirror.example/cuda  Packages
        500 https://mirror.example/devtools  Packages
        100 /var/lib/dpkg/status
     2025.3.1.80-1 1001
       1001 https://mirror.example/devtools  Packages
nsight-systems-2024.6.2:
  Installed: 2024.6.2.225-246235244400v0
  Candidate: 2024.6.2.225-246235244400v0
  Version table:
 *** 2024.6.2.225-246235244400v0 100
        100 /var/lib/dpkg/status
"""


def test_policy_leaves_out_virtual_names_forbidden_versions_and_what_no_repository_holds():
    assert [(offer.spec, offer.location) for offer in apt.parse_policy(POLICY)] == [
        ("nsight-systems-2025.3.1=2025.3.1.90-253135822126v0", "https://mirror.example/cuda"),
        ("nsight-systems-2025.3.1=2025.3.1.90-253135822126v0", "https://mirror.example/devtools"),
        ("nsight-systems-2025.3.1=2025.3.1.80-1", "https://mirror.example/devtools"),
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "Inst libcuda1 (535.247.01-1~deb12u1 Debian:12.11/stable [amd64])",
            [("libcuda1", None, "535.247.01-1~deb12u1")],
        ),
        (
            "Inst libc6 [2.36-9] (2.36-9+deb12u10 Debian:12.11/stable [amd64]) []",
            [("libc6", "2.36-9", "2.36-9+deb12u10")],
        ),
        (
            "Inst zlib1g:armhf (1:1.2.13 Debian:12.11/stable [armhf]) [libc6:armhf ]",
            [("zlib1g:armhf", None, "1:1.2.13")],
        ),
        ("Remv nvidia-driver [535.247.01-1] [nvidia-smi:amd64 ]", [("nvidia-driver", "535.247.01-1", None)]),
        ("Purg old [1.0]", [("old", "1.0", None)]),
        ("Conf libcuda1 (535.247.01-1~deb12u1 Debian:12.11/stable [amd64])", []),
    ],
)
def test_simulation(line, expected):
    assert apt.parse_simulation(f"Reading package lists...\nInstalling:\n  libcuda1\n{line}\n") == expected
