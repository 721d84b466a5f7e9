"""Both doctors against a plain `nsys profile` that is typed into a terminal over SSH. The nsys is real."""

import json
import re

import pytest

from tests.bed import Bed, use_debian_excerpt
from tests.nsys_crashes import retry_plain_nsys

from .damages import OF_HOSTS, OF_USERS, SESSIONS
from .support import examine, set_up

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("terminals")]  # They share one host.

SAMPLED_USERS, SAMPLED_HOSTS = 5, 2
PLAIN = "nsys profile -f true -o plain sh -c 'echo >ran' && test -s plain.nsys-rep -a -s ran && echo WOR''KS"
COMMAND = '/usr/local/bin/gpulab-profiling doctor --format json; echo "status=$?"'
PLACES = "/tmp /var/tmp /dev/shm /home -group students \\( ! -path '/home/*' -o -name '.*history' \\)"
LEFT = f"pgrep -a -r RSD -G students; find {PLACES}"


@pytest.fixture(scope="module")
def host():
    with Bed() as bed:
        host = bed.start("ubuntu_full", podman_options=["--tmpfs=/tmp:exec,size=400m,mode=1777"])
        host.run("apt-get update && apt-get install --yes --no-install-recommends zsh && groupadd students")
        use_debian_excerpt(bed.mirror, host)
        set_up(host, users="ann", source="nvidia", prove="never")
        yield host


def works_when_typed(host, user):
    def typed():
        shown = host.type(f"rm -f plain.* ran; {PLAIN}", user, seconds=30)
        host.run(f"pkill -KILL -u {user}; sleep 0.2; rm -rf {SESSIONS}/*", check=False)
        return shown

    return "WORKS" in retry_plain_nsys(typed)


def by_the_command(host, user):
    """Whether nsys works, and the findings. Who cannot log in gets no answer."""
    shown = host.type(COMMAND, user, seconds=300)
    found = re.search(r'(?s)(\{\s+"format".*\})\s+status=(\d+)', shown)
    if not found:
        return False, None
    answer = json.loads(found[1])
    assert answer["works"] == (found[2] == "0")
    return answer["works"], answer["for_you"] + answer["for_your_admin"]


def by_the_playbook(entry, user):
    def is_about_user(finding):
        named = [name for one in (finding, *finding["symptoms"]) for name in one["users"]]
        return user in named or not named

    findings = list(filter(is_about_user, entry["findings"]))
    errors = [found for found in findings if found["severity"] == "error" or found["id"] == "account_closed"]
    proved = any(user in proof.get("users", ()) and proof.get("samples") for proof in entry["proofs"])
    return proved and not errors, findings


def outcome(damage, works, findings):
    """None if nsys works, and else the cause as the damage names it, or all that was found instead."""
    if works:
        return None
    texts = {
        f["id"].replace("login_limit", "limit"): f"{f['evidence']} {f['remedy']}" for f in findings or ()
    }
    return (
        damage.cause
        if findings is None or damage.words in texts.get(damage.cause, "\0")
        else texts or "fails"
    )


def compare(host, damages, users):
    """``damages`` is by user."""
    entry = examine(host, users=users, personal_shells=True)
    left = host.run(LEFT, check=False).stdout
    found = {}
    for user, damage in damages.items():
        found[user] = (
            outcome(damage, *by_the_playbook(entry, user)),
            outcome(damage, *by_the_command(host, user)),
            None if works_when_typed(host, user) else damage.cause or "fails",
        )
    host.run(f"find {PLACES} -delete")
    assert {
        user: all_three for user, all_three in found.items() if all_three != (damages[user].cause,) * 3
    } == {}
    assert left == "", "the doctor must leave no process, file or history"
    return entry


@pytest.mark.parametrize(
    "users",
    [
        pytest.param(list(OF_USERS)[:SAMPLED_USERS], id="sample"),
        pytest.param(list(OF_USERS)[SAMPLED_USERS:], id="rest", marks=pytest.mark.exhaustive),
    ],
)
def test_what_is_wrong_for_one_user_is_told_of_that_user_alone(host, users):
    for user in users:
        host.run(
            f"useradd --create-home --shell /bin/bash --password '*' --gid students --groups debug {user}"
        )
        host.run(f"user={user}; cd ~{user}\n{OF_USERS[user].stage}\nchown -R {user}: .")

    entry = compare(host, {user: OF_USERS[user] for user in users}, users)

    assert (entry["verdict"], entry["fails"]) == ("not_ready", True)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.exhaustive] * (at >= SAMPLED_HOSTS))
        for at, name in enumerate(OF_HOSTS)
    ],
)
def test_what_is_wrong_with_the_host(host, name):
    damage = OF_HOSTS[name]
    host.run(damage.stage)
    try:
        entry = compare(host, {"ann": damage}, "ann")
    finally:
        host.run(damage.undo)
    assert entry["fails"] == bool(damage.cause)
