"""Who runs a person's start-up files, and what they can do. The shells, screen, tmux and nsys are real."""

import pytest

from tests.bed import Bed, run_playbook, use_debian_excerpt
from tests.bed.shell import wait_until
from tests.checks import MIN_SAMPLES, errors, findings

from .support import DOCTOR, call, capture_on, examine, set_up

pytestmark = pytest.mark.xdist_group("start-up files")  # They share one host.

FILES = ".profile .bashrc .bash_logout .zshenv .zprofile .zshrc .cshrc .login .config/fish/config.fish"
ASK = 'read -p "Empty scratch? [Y/n] " a; [ "$a" = n ] || rm -rf ~/scratch/*'


@pytest.fixture(scope="module")
def host():
    with Bed() as bed:
        host = bed.start("ubuntu_full")
        host.run("apt-get update && apt-get install --yes --no-install-recommends zsh fish tcsh screen tmux")
        use_debian_excerpt(bed.mirror, host)
        set_up(host, users="ann", source="nvidia", prove="never")
        yield host


def enrol(host, user, line, shell="bash", file=".bashrc"):
    host.run(f"useradd --create-home --shell /usr/bin/{shell} --password '*' --groups debug {user}")
    make = f"cd ~{user}; mkdir -p scratch .config/fish; touch scratch/data; cat >>{file}; chown -R {user}: ."
    host.run(make, stdin=f"{line}\n".encode())


def unchecked(entry):
    """Why, by user."""
    found = [finding for finding in entry["findings"] if finding["id"] == "user_not_checked"]
    return {user: finding["evidence"] for finding in found for user in finding["users"]}


def test_nothing_but_the_doctor_that_is_told_to_runs_a_personal_file(host, tmp_path):
    users = ["bash", "zsh", "fish", "tcsh"]
    for shell in users:
        enrol(host, shell, "", shell)
        host.run(f"cd ~{shell}; for file in {FILES}; do echo 'echo {shell} >>/run/ran' >$file; done")
    host.run("install -m 666 /dev/null /run/ran")
    # As SUSE's /etc/profile does.
    host.put("/etc/profile.d/home.sh", '[ -z "$BASH" ] || [ ! -r $HOME/.bashrc ] || . $HOME/.bashrc\n')
    asked = {"profiling_users": users, "profiling_personal_shells": True}

    entry = set_up(host, users=users, personal_shells=True, tools="nsys,remote_target")
    for playbook in ("setup-profiling.yml", DOCTOR):
        assert run_playbook(host, playbook=playbook, extra_vars=asked, args=["--check"]).exit_code == 0
    assert errors(examine(host, users=users)) == []
    assert not call(host, "host_facts", users=users, personal_shells=True, check_mode=True)["failed"]
    assert call(host, "tool_proof", user="zsh")["measured"]["samples"] >= MIN_SAMPLES
    capture_on(host, tmp_path, command="bash -c true", user="bash")

    assert (sorted(entry["proofs"][0]["users"]), entry["proofs"][0]["shell"]) == (sorted(users), "site")
    assert host.run("rm /etc/profile.d/home.sh; cat /run/ran").stdout == ""
    assert unchecked(examine(host, users=users, personal_shells=True)) == {}
    assert host.run("sort -u /run/ran").stdout.split() == sorted(users)


@pytest.mark.slow
def test_a_broken_site_is_named(host):
    host.put("/etc/profile.d/lab.sh", "export TMPDIR=/scratch/absent\n")
    broken = examine(host, users="ann")
    host.run("rm /etc/profile.d/lab.sh")
    relying = examine(host, users="ann", shell_setup="conda activate ml")

    assert "TMPDIR is /scratch/absent" in findings(broken)["variable_breaks_tool"]
    assert "/etc/profile.d" in findings(broken)["variable_breaks_tool"]
    assert "without ~/.bashrc" in unchecked(relying)["ann"]


@pytest.mark.slow
def test_no_question_is_answered_no_job_is_cut_short_and_no_secret_is_told(host, tmp_path):
    enrol(host, "asks", ASK)
    enrol(host, "zasks", 'read "a?Empty? "; [ "$a" = n ] || rm -rf ~/scratch/*', "zsh", ".zshrc")
    enrol(host, "tasks", 'set a = $<\nif ( "$a" != n ) rm -rf ~/scratch/*', "tcsh", ".login")
    fish = 'if status is-interactive; read -P "Empty? " a; test "$a" = n; or rm -rf ~/scratch/*; end'
    enrol(host, "fasks", fish, "fish", ".config/fish/config.fish")
    copy = "( for n in 1 2 3 4 5; do echo $n; sleep 1; done >~/notes.copy ) &"
    enrol(host, "jobs", f"{copy}\n( trap 'rm ~/lock' EXIT; touch ~/lock; sleep 600 ) &")
    enrol(host, "traces", "set -x; export WANDB_API_KEY=hunter2; exec tmux new -A")
    enrol(host, "fishes", "exec fish")
    enrol(host, "tells", "echo token hunter2; exit")
    enrol(host, "exports", "export TMPDIR=/absent/hunter2 LD_LIBRARY_PATH=/hunter2")
    asking = ["asks", "zasks", "tasks", "fasks"]
    users = [*asking, "jobs", "fishes", "traces", "tells", "exports"]
    settings = {"users": users, "personal_shells": True, "report_dir": str(tmp_path)}

    variables = {f"profiling_{name}": value for name, value in settings.items()}
    run = run_playbook(host, playbook=DOCTOR, extra_vars=variables, args=["-vvv"])

    entry = run.report["hosts"][host.name]
    assert sorted(unchecked(entry)) == sorted([*asking, "traces", "tells"])
    assert [user for user in asking if "waits for an answer" not in unchecked(entry)[user]] == []
    assert host.run("ls /home/*asks/scratch/data | wc -l").stdout == "4\n"
    assert host.run("cd ~jobs; ls; wc -l <notes.copy").stdout.split() == ["notes.copy", "scratch", "5"]
    assert "TMPDIR names a folder that does not exist" in findings(entry)["variable_breaks_tool"]
    written = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert (len(written) >= 4, [text for text in (*written, run.output) if "hunter2" in text]) == (True, [])


# By user: what their .bashrc runs, and what shows that they are attached.
SESSIONS = {
    "screens": ("screen -d -RR main", "screen -ls | grep Attached"),
    "owndir": (
        "SCREENDIR=~/.screen /usr/bin/screen -d -RR main",
        "SCREENDIR=~/.screen screen -ls | grep Attached",
    ),
    "labelled": ("tmux -L work new -A -D -s main", "tmux -L work list-clients | grep main"),
    "socket": ("TMUX= tmux -S ~/socket new -A -D -s main", "tmux -S ~/socket list-clients | grep main"),
}


@pytest.mark.slow
def test_nobody_is_thrown_out_of_a_live_session_and_none_is_left(host):
    for user, (attach, _ask) in SESSIONS.items():
        enrol(host, user, f"case $TERM in screen* | tmux*) ;; *) {attach};; esac")

    def attached():
        return [user for user, (_attach, ask) in SESSIONS.items() if host.run(ask, user, check=False).stdout]

    examine(host, users=list(SESSIONS), personal_shells=True, prove="never")
    assert host.run("pgrep -i -r RSD 'screen|tmux'", check=False).stdout == ""

    logins = [host.log_in(user) for user in SESSIONS]
    try:
        wait_until(lambda: attached() == list(SESSIONS), "the sessions", 30)
        entry = examine(host, users=list(SESSIONS), personal_shells=True)
        assert attached() == list(SESSIONS)
    finally:
        for login in logins:
            login.kill()
            login.communicate()
    assert [user for user, why in unchecked(entry).items() if "their live" in why] == list(SESSIONS)
