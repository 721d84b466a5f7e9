"""Ways to damage a host that is set up, and some changes that only look like damage."""

from typing import NamedTuple

from tests.bed.mirror import CURRENT

PREFIX = f"/opt/nvidia/nsight-systems-cli/{CURRENT}"
TARGET = f"{PREFIX}/target-linux-x64"
SESSIONS = "/tmp/nvidia/nsight_systems"


class Damage(NamedTuple):
    stage: str  # runs as root; for a user's own, in their home and with their name in $user
    cause: str | None  # the finding that must name it, or None if nsys still works
    words: str = ""  # in that finding
    undo: str = "true"


def line(file: str, text: str) -> str:
    return f"cat >>{file} <<'END'\n{text}\nEND"


def swapped(path: str, replacement: str, cause: str | None, words: str = "") -> Damage:
    return Damage(f"mv {path} /var/tmp/kept; {replacement}", cause, words, f"mv /var/tmp/kept {path}")


# A stand-in for conda's block and for a broken package of conda's: the real nsys without its folder.
CONDA = f"mkdir -p miniconda3/bin; cp {TARGET}/nsys miniconda3/bin\n"
CONDA_FIRST = 'export CONDA_DEFAULT_ENV=base PATH="$HOME/miniconda3/bin:$PATH"'
# Each is given to a user of that name.
OF_USERS = {
    "plain": Damage("true", None),
    "conda": Damage(CONDA + line(".bashrc", CONDA_FIRST), "tool_shadowed", "conda deactivate"),
    "zsh": Damage(line(".profile", "exec zsh -l") + "\ntouch .zshrc", None),
    "unlisted": Damage(line(".bashrc", "export LC_ALL=xx_XX.UTF-8 TEMPDIR=/absent"), "variable_breaks_tool"),
    "fsize": Damage(
        "echo $user hard fsize 100 >/etc/security/limits.d/$user.conf", "limit_breaks_tool", "100 KiB"
    ),
    "expired": Damage("usermod --expiredate 2020-01-01 $user", "account_closed", "expired"),
    "agent": Damage(line(".bashrc", "eval $(ssh-agent)"), None),
    "absenttmp": Damage(line(".profile", "export TMPDIR=/scratch/absent"), "variable_breaks_tool", "TMPDIR"),
    "closedtmp": Damage(line(".bashrc", "export TMPDIR=/usr"), "variable_breaks_tool", "cannot be written"),
    "owntmp": Damage("mkdir tmp\n" + line(".bashrc", "export TMPDIR=~/tmp"), None),
    "zshconda": Damage(
        CONDA + line(".bashrc", "zsh") + "\n" + line(".zshrc", CONDA_FIRST), "tool_shadowed", "miniconda3"
    ),
    "nopath": Damage(line(".bashrc", "PATH=/usr/bin:/bin"), "tool_shadowed", "not found"),
    "library": Damage(
        "mkdir lib; echo >lib/libdw.so.1\n" + line(".bashrc", "export LD_LIBRARY_PATH=/opt:$HOME/lib:/srv"),
        "variable_breaks_tool",
        "LD_LIBRARY_PATH",
    ),
    "preload": Damage(line(".bashrc", "export LD_PRELOAD=libz.so.1"), None),
    "softfsize": Damage(line(".bashrc", "ulimit -S -f 100"), "limit_breaks_tool", "ulimit -f"),
    "memory": Damage(line(".bashrc", "ulimit -v 150000"), "limit_breaks_tool", "address space"),
    "files": Damage(line(".bashrc", "ulimit -S -n 20"), "limit_breaks_tool", "open files"),
    "threads": Damage(line(".bashrc", "ulimit -S -u 14"), "limit_breaks_tool", "processes"),
    "umask": Damage(line(".bashrc", "umask 077"), None),
    "settings": Damage(
        "mkdir -p '.config/NVIDIA Corporation'; echo '[[[' >'.config/NVIDIA Corporation/nsys-config.ini'",
        None,
    ),
    "nologin": Damage("usermod --shell /usr/sbin/nologin $user", "account_closed", "shell"),
}
INJECTION = f"{TARGET}/libToolsInjection64.so"
OF_HOSTS = {
    "a truncated injection library": swapped(
        INJECTION, f"head -c 100000 /var/tmp/kept >{INJECTION}", "tool_damaged", "libToolsInjection64.so"
    ),
    "a half-made session file": Damage(
        "runuser -u bob -- bash -c 'cd; ulimit -f 100; ! nsys profile true'",
        "session_files_stuck",
        f"rm {SESSIONS}/NSys-SessionManager-",
    ),
    "a full /tmp": Damage("! cat /dev/zero >/tmp/fill", "tmp_full", undo="rm /tmp/fill"),
    "/tmp at mode 755": Damage("chmod 755 /tmp", "tmp_closed", undo="chmod 1777 /tmp"),
    "a closed shared folder": Damage(
        "chmod 700 /tmp/nvidia", "shared_files_closed", undo="chmod 1777 /tmp/nvidia"
    ),
    "no launcher": swapped(f"{TARGET}/nsys-launcher", "true", "tool_damaged", "nsys-launcher"),
    "no importer": swapped(
        f"{PREFIX}/host-linux-x64/QdstrmImporter", "true", "tool_damaged", "QdstrmImporter"
    ),
    "no libdw": swapped("/usr/lib/x86_64-linux-gnu/libdw-0.188.so", "true", "tool_library_missing", "libdw"),
    "no command": swapped("/usr/local/bin/nsys", "true", "tool_not_on_path"),
    "a closed /var/tmp": Damage("chmod 755 /var/tmp", None, undo="chmod 1777 /var/tmp"),
}
