"""Errors of apt, dnf and Ansible that stop the tools from being installed.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import ErrorLine

ROWS = (
    ErrorLine(
        "E: Conflicting values set for option Signed-By",
        r"Conflicting values set for option Signed-By",
        "One repository is listed twice, which stops all of apt.",
        ("repository_conflict",),
    ),
    ErrorLine(
        "NO_PUBKEY A4B469963BF863CC",
        r"NO_PUBKEY (A4B469963BF863CC|F60F4B3D7FA2AF80)"
        r"|Missing key [0-9A-F]{0,24}(A4B469963BF863CC|F60F4B3D7FA2AF80)"
        r"|nvidia\S{0,200} .{0,200}?(NO_PUBKEY|Missing key [0-9A-F]{16})"
        r"|nvidia\S{0,200} (\S{1,30} ){0,2}(In)?Release' is (not|no longer) signed",
        "apt lacks the key of one of NVIDIA's repositories. NVIDIA changed that of its CUDA repositories "
        "in April 2022.",
        ("repository_key_missing", "wrong_key"),
        advice="For a CUDA repository, install NVIDIA's `cuda-keyring` package.",
    ),
    ErrorLine(
        'The GPG keys listed for the "cuda" repository are already installed but they are not correct for '
        "this package.",
        r'GPG keys listed for the "(cuda|nvidia)[^"]{0,60}" repository are already installed'
        r"|Public key for (cuda|nsight)\S{1,100} is not installed",
        "The package is signed with another key than the one that dnf or yum has. NVIDIA changed the key "
        "of its CUDA repositories in April 2022.",
        ("repository_key_missing", "wrong_key"),
        advice="Fetch NVIDIA's current .repo file, which names the new key.",
    ),
    ErrorLine(
        "SHA1 is not considered secure since 2026-02-01",
        r"SHA1 is not considered secure",
        "Debian 13 refuses the key of NVIDIA's older CUDA repositories.",
        ("repository_key_weak",),
    ),
    ErrorLine(
        "E: Release file for the repository is not valid yet",
        r"Release file for .{1,300}? is not valid yet|certificate is not yet valid",
        "The host's clock is behind, as that of a Jetson without a battery often is.",
        ("clock_wrong",),
    ),
    ErrorLine(
        "E: Failed to fetch nsight-systems-cli.deb  404  Not Found",
        r"Failed to fetch \S{0,300}nsight\S{0,200} 404",
        "The repository's index lists a file that the server lacks.",
        ("step_failed",),
        advice="Pin the release before it, or try later.",
    ),
    ErrorLine(
        "E: Unable to locate package nsight-systems-cli",
        r"Unable to locate package (nsight|nvidia-nsight|cuda-)"
        r"|Package '(nsight|cuda-)\S{0,60}' has no installation candidate"
        r"|No match for argument: (nsight|cuda-)",
        "No configured repository offers a package of that name. NVIDIA's repository may be missing, and "
        "most of its package names end in a release.",
        ("tool_unavailable", "tool_missing"),
        "nsys",
    ),
    ErrorLine(
        "E: Could not get lock /var/lib/dpkg/lock-frontend",
        r"Could not get lock|Unable to acquire the dpkg frontend lock",
        "Another package manager is at work, often unattended upgrades.",
        ("package_lock_held",),
        advice="Wait until it has ended.",
    ),
    ErrorLine(
        "SyntaxError: future feature annotations is not defined",
        r"future feature annotations is not defined|Ansible requires Python 3\.\d+ or newer",
        "The host's Python is too old for this ansible-core.",
        ("python_unusable",),
    ),
    ErrorLine(
        "usermod: user 'ann' does not exist in /etc/passwd",
        r"does not exist in /etc/passwd",
        "The account is a directory's. Set-up adds it to a local group without touching the account.",
        ("group_missing", "user_unknown"),
    ),
)
