"""The site's login environment and a user's own shells, with the real bash on a real pseudo-terminal."""

import json
import os
import pwd
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from plugins.module_utils._common import (
    as_user,
    commands,
    descendants,
    shells,
)
from plugins.module_utils._common.errors import Failure
from plugins.module_utils._provisioner.facts import shell_inspection
from plugins.module_utils._provisioner.proofs import registry as runners
from plugins.module_utils._provisioner.proofs.request import Request
from plugins.module_utils._provisioner.readers import (
    accounts,
    environment_fingerprint,
)
from plugins.module_utils._provisioner.state.store import Document
from plugins.plugin_utils._provisioner.rules.proofs import causes, definitions

from . import hosts
from .support import ME

STOCK = "case $- in *i*) ;; *) return;; esac\n"
QUERY = shell_inspection.Query(["nsys"], None, None)
EVERY_KIND = (*shell_inspection.SITE_SHELLS, *shells.PERSONAL)
ASK = 'read -p "Empty scratch? [Y/n] " a; [ "$a" = n ] || rm ~/scratch'
TELL = "echo >>~/ran\n"


@pytest.fixture(autouse=True)
def no_live_session(monkeypatch):
    """The tests may themselves run in a tmux."""
    monkeypatch.setattr(shells, "MULTIPLEXER", re.compile(rf"Name:\s+(mux{os.getpid()})\b"))


@pytest.fixture
def user(tree):
    """Makes an account with these start-up files."""

    def make(bashrc="", profile=". ~/.bashrc\n", name="home", shell="/bin/bash"):
        files = {".bashrc": STOCK + bashrc, ".profile": profile, "scratch": ""}
        home = tree({f"{name}/{file}": text for file, text in files.items()}) / name
        return pwd.struct_passwd((*ME[:5], str(home), shell))

    return make


@pytest.fixture
def site(tree, monkeypatch):
    """Writes stand-ins for /etc/profile and /etc/bash.bashrc."""

    def write(profile="", bashrc=""):
        etc = tree({"etc/profile": profile, "etc/bashrc": bashrc}) / "etc"
        monkeypatch.setattr(shells, "SITE_FILES", {"site": f"{etc}/profile", "site_ssh": f"{etc}/bashrc"})

    return write


def inspect(account, remember=False, **query):
    return shell_inspection.inspect_users([account], QUERY._replace(**query), use_cache=remember)[
        account.pw_name
    ]


def in_home(account, name):
    path = Path(account.pw_dir, name)
    return path.read_text() if path.exists() else None


def ordinary(account):
    """A set-up never runs as root. The site's shell is started as the caller, whatever this number is."""
    return pwd.struct_passwd((*account[:2], 1000, *account[3:]))


@pytest.mark.parametrize(
    "profile",
    [
        "",
        "test -r $HOME/.bashrc && . $HOME/.bashrc",
        'for file in ~/.bash*; do source "$file"; done',
        ". .bashrc",
        "export BASH_ENV=~/.bashrc; bash -c true",
        "export BASH_ENV='$HOME/.bashrc'; bash -c true",
    ],
    ids=["plain", "as SUSE does", "in a loop", "by a relative path", "BASH_ENV", "BASH_ENV unexpanded"],
)
def test_the_sites_environment_runs_no_file_of_the_home(user, site, tree, profile):
    account = user()
    tree({f"home/{name}": TELL for name in (".bashrc", ".bash_profile", ".bash_logout", ".profile")})
    site(f"{profile}\nexport SEEN=$HOME", bashrc=profile)
    assert shells.session(account, "site").environment["SEEN"] == account.pw_dir
    assert list(inspect(account)["shells"]["likeness"]) == ["site"]
    assert in_home(account, "ran") is None


def test_the_sites_files_get_bash_whatever_the_users_shell_is(user, site, script, tree):
    own_shell = script(TELL, "fish")
    root = tree({"opt/env.sh": "declare -x MORE=$1"})
    site(
        f"module() {{ declare -gx LOADED=${{2^^}}; }}; cd {root}/opt; . ./env.sh yes; true x; export LAST=$_"
    )
    account = ordinary(user(shell=own_shell))
    found = shells.session(account, "site", "module load cuda").environment
    assert [found[name] for name in ("LOADED", "MORE", "LAST")] == ["CUDA", "yes", "x"]
    assert in_home(account, "ran") is None


def test_the_bash_env_of_pam_and_of_the_caller_is_not_read(user, site, monkeypatch):
    account = user(profile=TELL)
    site()
    monkeypatch.setattr(shells, "read_text", lambda _path: f"SEEN=yes\nBASH_ENV={account.pw_dir}/.profile")
    assert shells.session(account, "site").environment["SEEN"] == "yes"
    monkeypatch.setenv("BASH_ENV", f"{account.pw_dir}/.profile")
    monkeypatch.setenv("HOME", account.pw_dir)
    assert (commands.run(["bash", "-c", "true"]).status, in_home(account, "ran")) == (0, None)


@pytest.mark.parametrize("shell", ["site", "present"])
def test_a_tool_that_starts_a_shell_runs_no_start_up_file(user, site, script, monkeypatch, shell):
    account = user(profile=TELL)
    site()
    own = {"HOME": account.pw_dir, "BASH_ENV": f"{account.pw_dir}/.profile", "SHELL": script(TELL, "zsh")}
    for name, value in own.items():
        monkeypatch.setenv(name, value)
    nsys = script(f"export HOME={account.pw_dir}; bash -c true; $SHELL -c true; echo tried")
    assert runners.prove("nsys", Request(account, 30, nsys, shell=shell))["said"] == "tried"
    assert in_home(account, "ran") is None


@pytest.mark.parametrize(
    ("profile", "words"),
    [("echo no licence >&2; exit", "broke the shell: no licence"), (ASK, "waits for an answer")],
)
def test_a_broken_site_is_named(user, site, profile, words):
    account = user()
    site(profile)
    found = inspect(account)["shells"]
    assert (words in found["error"], found["is_sites_error"], in_home(account, "scratch")) == (True, True, "")


def test_what_the_site_prints_under_ssh_is_noise_for_users_of_bash_only(user, site):
    site("echo Welcome to a login", bashrc="echo Hello")
    assert [inspect(user(shell=shell))["noise"] for shell in ("/bin/bash", "/bin/sh")] == [6, 0]


@pytest.mark.parametrize(
    "setup", ["export SEEN=yes # for CUDA", "export SEEN=yes;", "true\nexport SEEN='yes'\n"]
)
def test_a_shell_set_up_may_end_in_a_comment_or_the_like(user, setup):
    assert shells.session(ordinary(user()), "site", setup).environment["SEEN"] == "yes"
    with pytest.raises(Failure):
        shells.session(ordinary(user()), "site", f"{setup}\nfalse # it fails")


def test_a_set_up_that_relied_on_bashrc_is_told_what_to_do(user, site):
    site("echo Welcome; PATH=/nonexistent")
    with pytest.raises(
        Failure, match=r"setup failed: bash: .*conda: command not found\. .* without ~/.bashrc"
    ):
        shells.session(ordinary(user("conda() { true; }")), "site", "conda activate ml")


def test_only_the_terminal_gets_what_the_end_of_bashrc_adds(user, script):
    conda = Path(script("true", "conda/bin/nsys"))
    found = inspect(user(f"PATH={conda.parent}:$PATH"), kinds=EVERY_KIND)["commands"]["nsys"]
    assert found["terminal"]["path"] == str(conda)
    assert found["login"] != found["terminal"]


def test_an_alias_that_is_a_path_is_followed_and_one_with_sudo_is_not(user, script):
    own = script("true", "home/old-nsys")
    assert shells.session(user("alias nsys='~/old-nsys'"), "terminal").find("nsys") == own
    assert shells.session(user("alias nsys='/usr/bin/sudo nsys'"), "terminal").aliases == {}


@pytest.mark.parametrize(
    "profile",
    [
        'export SEEN=yes; [ "$AGAIN" ] || AGAIN=1 exec bash -l',
        "export SEEN=yes; bash",
        'export SEEN=yes; [ "$TMUX" ] || exec tmux attach',
        "[ -t 0 -a -t 1 ] && export SEEN=yes; echo Welcome; exec >/dev/null",
    ],
    ids=["exec of a shell", "a second shell", "tmux", "a test for a terminal"],
)
def test_awkward_start_up_files(user, profile):
    environment = shells.session(user(profile=profile), "terminal").environment
    assert (environment["SEEN"], set(shells.GUARDS) & set(environment)) == ("yes", set())


def test_limits_the_umask_and_several_lines_arrive(user):
    session = shells.session(user("ulimit -S -n 99; umask 027; export TWO=$'a\\nb'"), "terminal")
    assert (session.limits["nofile"][0], session.umask, session.environment["TWO"]) == (99, 0o27, "a\nb")
    assert session.run(["/bin/sh", "-c", "ulimit -n; umask"], 30, {}, "/").stdout == "99\n0027\n"


@pytest.mark.parametrize("kind", ["terminal", "login"])
@pytest.mark.parametrize(
    "profile",
    [
        ASK,
        ASK.replace("read", "read -t 15 -n 1"),
        f"trap : TERM HUP; {ASK}",
        f"sh -c 'trap : TERM HUP; {ASK}'",
        '[ "$(head -n 1)" = n ] || rm ~/scratch',
    ],
    ids=["read", "with a time limit", "with a trap", "in a script", "in another program"],
)
def test_a_question_gets_no_answer_and_never_takes_its_default(user, kind, profile):
    account = user(profile=profile)
    with pytest.raises(Failure, match="waits for an answer"):
        shells.session(account, kind)
    assert in_home(account, "scratch") == ""


@pytest.mark.parametrize(
    "rest", ["", ASK, "exec bash --norc"], ids=["", "then a question", "then another shell"]
)
def test_a_background_job_ends_by_itself(user, rest):
    account = user(f"( for n in 1 2 3 4 5; do echo $n; sleep 0.3; done >~/notes ) &\n{rest}")
    inspect(account, kinds=("site", "terminal"))
    assert in_home(account, "notes").split() == list("12345")


def test_a_job_that_goes_on_runs_its_traps_and_no_process_or_history_is_left(user, monkeypatch):
    monkeypatch.setattr(shells, "JOB_SECONDS", 0)
    monkeypatch.setattr(descendants, "GRACE_SECONDS", 2)
    account = user(
        "touch lock; (trap 'sleep 0.5 && rm lock' EXIT; sleep 600) &\n"
        "(setsid env -i /bin/sh -c 'trap \"\" TERM; echo $$ >pid; exec sleep 600' &); history -s secret"
        "; until [ -s pid ]; do sleep 0.05; done"
    )
    shells.session(account, "terminal")
    assert not Path("/proc", in_home(account, "pid").strip()).exists()
    assert sorted(os.listdir(account.pw_dir)) == [".bashrc", ".profile", "pid", "scratch"]


def test_a_terminal_that_hangs_is_named_and_the_batch_shell_still_counts(user, monkeypatch):
    for module, name, seconds in ((shells, "SHELL", 3), (shells, "JOB", 0), (descendants, "GRACE", 1)):
        monkeypatch.setattr(module, f"{name}_SECONDS", seconds)
    account = user("sleep 600 || rm ~/scratch")
    found = inspect(account, kinds=EVERY_KIND)["shells"]
    assert ("within 3 s" in found["error"], list(found["likeness"])) == (True, ["login"])
    assert in_home(account, "scratch") == ""


def test_no_file_is_run_beside_a_live_session_and_the_site_still_counts(user, tmp_path):
    """A copy of sleep stands in for the multiplexer."""
    account = user(profile=TELL)
    with subprocess.Popen([shutil.copy("/bin/sleep", tmp_path / f"mux{os.getpid()}"), "600"]) as live:
        found = inspect(account, kinds=EVERY_KIND)["shells"]
        live.kill()
    assert ("could reach their live mux" in found["error"], list(found["likeness"])) == (True, ["site"])
    assert in_home(account, "ran") is None


@pytest.mark.parametrize(
    "profile",
    ["set -x; export KEY=hunter2; exec false", "echo token hunter2; exit", "export LD_LIBRARY_PATH=/hunter2"],
)
def test_the_facts_hold_nothing_that_personal_files_print_or_export(user, profile):
    account = user(profile=TELL + profile)
    found = inspect(account, kinds=EVERY_KIND)
    facts = [found[key] for key in ("shells", "commands", "library_path", "noise")]
    assert (bool(in_home(account, "ran")), "hunter2" in json.dumps(facts)) == (True, False)


@pytest.mark.parametrize(
    ("name", "words"),
    [("LD_LIBRARY_PATH", "One entry of LD_LIBRARY_PATH"), ("LANG", "unset LANG")],
)
def test_a_proof_names_a_personal_variable_and_not_its_value(user, script, monkeypatch, name, words):
    """A script stands in for nsys, and repeats the value."""
    nsys = script(f'case ${name} in *hunter2*) echo "bad ${name}";; *) echo fine; esac')
    works = runners.PROOFS["nsys"]._replace(works=lambda measured: measured["said"] == "fine")
    monkeypatch.setitem(runners.PROOFS, "nsys", works)
    request = Request(user(f"export {name}=/hunter2"), 60, nsys, shared_files=True, shell="terminal")
    measured = runners.prove("nsys", request)
    [found] = causes.judge(hosts.make(), definitions.main_proof("nsys"), measured)
    assert (measured["said"], words in found.remedy) == (f"bad ${name}", True)
    assert "hunter2" not in json.dumps(measured)


@pytest.mark.parametrize(
    ("first", "second", "are_alike"),
    [
        ("", "export EDITOR=vi PATH=$PATH:~/bin", True),
        ("export DATA=~/data", "export DATA=~/data", True),
        ("", "export NEVER_HEARD_OF=1", False),
        ("", "ulimit -S -f 100", False),
        ("export TMPDIR=~/tmp", "mkdir ~/tmp; export TMPDIR=~/tmp", False),
        ("mkdir ~/lib; export LD_LIBRARY_PATH=~/lib", "mkdir ~/lib; export LD_LIBRARY_PATH=~/lib", False),
    ],
)
def test_who_shares_a_proof(user, first, second, are_alike):
    both = user(first, name="a"), user(second, name="b")
    checksums = {
        environment_fingerprint.of_session(shells.session(account, "terminal"), account) for account in both
    }
    assert (len(checksums) == 1) == are_alike


@pytest.fixture
def stored(tmp_path, monkeypatch):
    if os.geteuid() != 0:
        pytest.skip("only root stores a look")
    monkeypatch.setattr(shell_inspection, "STATE_FOLDER", tmp_path)
    monkeypatch.setattr(shell_inspection, "CACHE", Document(tmp_path / "shells.json", "users", 1, dict))
    return shell_inspection.CACHE


@pytest.mark.parametrize(
    ("change", "looks_again"),
    [("home/.bashrc", False), ("etc/profile", True), ("sourced.sh", True), ("home/bin/nsys", True)],
)
def test_a_rerun_looks_again_only_after_a_change(user, site, tree, stored, monkeypatch, change, looks_again):
    account, root = user(), tree({"home/bin/other": ""})
    site(f'{TELL}PATH=~/bin:$PATH; source "{root}/sourced.sh"')
    monkeypatch.setattr(shell_inspection.startup_files, "OF_THE_HOST", [f"{root}/etc"])
    inspect(account, remember=True, commands=["nsys", "ncu"])
    with (root / change).open("a") as file:
        file.write("\n")
    inspect(account, remember=True, commands=["ncu", "nsys"])
    assert in_home(account, "ran").count("\n") == 1 + looks_again


def test_a_stored_look_at_a_terminal_opens_and_is_replaced(user, stored):
    """As the last release wrote it."""
    seen = {"likeness": {"terminal": "a", "login": "a"}, "error": None, "cuptis": []}
    rest = {
        "commands": {},
        "library_path": [],
        "noise": 0,
        "files": [],
        "paths": [],
        "stamp": "0123456789abcdef",
    }
    stored.write({ME.pw_name: {"shells": seen, **rest}})
    inspect(user(), remember=True)
    assert list(stored.read()[ME.pw_name]["shells"]["likeness"]) == ["site"]


def test_after_a_whole_batch_has_hung_the_rest_are_not_tried():
    crowd = [pwd.struct_passwd((f"user{number}", *ME[1:])) for number in range(3)]
    found = as_user.for_each(crowd, lambda _account: os.read(os.pipe()[0], 1), 0.2, at_once=2)
    assert [answer["error"] for answer in found.values()][1:] == [
        "gave no answer within 0.2 s",
        "was not tried",
    ]


@pytest.mark.parametrize(
    ("entry", "expired"),
    [
        ("a:*:100:0:99999:7:::", False),
        ("a:*:100:0:99999:7::200:", True),
        ("a:*:100:0:99999:7::201:", False),
        ("a:*:100:0:30:7:::", False),
        ("a:*:100:0:30:7:10::", True),
        ("", False),
    ],
)
def test_expiry_on_day_200(entry, expired):
    assert accounts.has_expired(entry.split(":"), 200) == expired
