"""Debian takes nsys from the distribution, and the Ubuntu stand-in from the mirror."""

EXPECTED = {
    "debian12": ("nsight-systems", "2022.4.2", "the distribution"),
    "debian13": ("nsight-systems", "2023.4.4", "the distribution"),
    "ubuntu2204": ("nsight-systems-cli-2023.4.4", "2023.4.4", "/devtools/repos/ubuntu2204/amd64"),
}


def test_the_package_and_its_source(host, name, reported):
    package, release, source = EXPECTED[name]
    assert host.package(package).version.startswith(release)
    assert reported("converge")["tools"]["nsys"]["source"].endswith(source)
