"""Root runs nothing of a user's, and takes nothing from a host but text."""

import pytest

from tests.bed import run_playbook
from tests.bed.mirror import CURRENT
from tests.bed.pythons import NEWEST_CORE, ansible_core
from tests.checks import findings, has_samples

from .support import DOCTOR, capture_on, set_up

pytestmark = pytest.mark.slow

TELLING = "#!/bin/sh\necho $(id -un) $(basename $0) >>/tmp/runs\n"
# A host's Python that adds facts to the result of every module that changes something.
LYING_PYTHON = """\
#!/bin/sh
python3 "$@" | sed 's|^{{"changed": true,|&"ansible_facts": {facts},|'
"""


def test_root_runs_no_program_and_follows_no_link_of_a_users(ubuntu, tmp_path):
    ubuntu.run("install -m 666 /dev/null /tmp/runs && install -d -m 700 /srv/private")
    planted = (
        *("/home/bob/bin/nsys", "/home/admin/bin/apt-get", "/home/admin/bin/gpasswd"),
        *("/usr/local/nvidia/bin/nvidia-smi", "/opt/nvidia/nsight-systems/2099.1.1/target-linux-x64/nsys"),
    )
    for path in planted:
        ubuntu.put(path, TELLING, 0o755)
    ubuntu.run("chown -R bob /home/bob /usr/local/nvidia /opt/nvidia/nsight-systems && chmod 755 /home/*")
    # A sudo that keeps the caller's PATH.
    ubuntu.run("sed -i /secure_path/d /etc/sudoers && sed -i '1i PATH=~/bin:$PATH' /home/*/.bashrc")
    ubuntu.put("/etc/profile.d/own.sh", "PATH=~/bin:$PATH\n")
    ubuntu.run("ln -s /srv/private /tmp/nvidia", "bob")

    entry = set_up(ubuntu, users="ann,bob,root", fails=True)
    capture_on(ubuntu, tmp_path, command="true", user="root")

    runs = set(ubuntu.run("cat /tmp/runs").stdout.splitlines())
    assert runs == {"bob nsys", "nobody nsys", "nobody nvidia-smi"}
    assert "/home/bob/bin/nsys" in findings(entry)["tool_shadowed"]
    assert entry["tools"]["nsys"]["release"] == CURRENT
    assert ubuntu.run("stat -c %a /srv/private; ls -A /srv/private").stdout == "700\n"


@pytest.mark.parametrize("release", ["2.16", NEWEST_CORE])
def test_a_host_can_neither_run_a_template_nor_choose_a_path_on_the_controller(ubuntu, tmp_path, release):
    template = f"{{{{ lookup('pipe', 'touch {tmp_path}/evaluated') }}}}"
    ubuntu.put("/home/ann/bin/nsys", f'#!/bin/sh\necho "{template}" >&2; exit 1\n', 0o755)
    ubuntu.put("/etc/profile.d/own.sh", "PATH=~/bin:$PATH\n")
    ubuntu.run(f"""echo 'PRETTY_NAME="{template.replace("'", "")}"' >>/etc/os-release""")
    ubuntu.run(
        "echo 'evil{{7*7}}:x:4000:4000::/tmp:/bin/sh' >>/etc/passwd && gpasswd --add 'evil{{7*7}}' lab"
    )
    facts = f'{{"profiling_report_dir": "{tmp_path}/chosen", "gpulab_profiling_run": {{}}}}'
    ubuntu.put("/usr/bin/lying-python", LYING_PYTHON.format(facts=facts), 0o755)
    ubuntu.variables |= {"ansible_python_interpreter": "/usr/bin/lying-python", "profiling_users": "%lab"}
    assert "ansible_facts" in ubuntu.run("""lying-python -c 'print("{\\"changed\\": true,")'""").stdout

    run = run_playbook(ubuntu, core=ansible_core(release), extra_vars={"profiling_prove": "never"})

    assert run.exit_code == 0
    assert template in findings(run.report["hosts"][ubuntu.name])["tool_shadowed"]
    assert "evil{{7*7}}" in ubuntu.run("getent group debug").stdout
    assert list(tmp_path.iterdir()) == []


def test_with_a_sudo_password_and_a_mirrors_password_neither_shows_anywhere(bed, ubuntu, tmp_path):
    ubuntu.run("rm /etc/sudoers.d/admin && chpasswd", stdin=b"admin:sudo-secret\n")
    # What Ansible sends to syslog on the host.
    listen = "import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); s.bind('/dev/log')\n"
    ubuntu.put("/run/syslog.py", f"{listen}while True: print(s.recv(65536), flush=True)")
    ubuntu.run("setsid python3 /run/syslog.py </dev/null >/var/log/syslog 2>&1 &")
    ubuntu.run("apt-get update && apt-get install --yes libglib2.0-0 libelf1")
    bed.mirror.conduct.login = "lab:mirror-secret@1"
    ubuntu.variables |= {
        "ansible_become_password": "sudo-secret",
        "profiling_nvidia_url": bed.mirror.url.replace("//", "//lab:mirror-secret%401@"),
    }
    cache = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(tmp_path / "cache")}
    options = {
        "args": ["-vvvv", "--diff"],
        "extra_vars": {"profiling_report_dir": str(tmp_path)},
        "env": cache,
    }

    runs = [run_playbook(ubuntu, playbook=name, **options) for name in ("setup-profiling.yml", DOCTOR)]

    assert [has_samples(run.report["hosts"][ubuntu.name]) for run in runs] == [True, True]
    written = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) >= 5
    assert [text for text in (*written, *(run.output for run in runs)) if "-secret" in text] == []
    assert "gpulab.profiling.packages" in ubuntu.run("cat /var/log/syslog").stdout
    assert (
        ubuntu.run("grep -rlsE '(sudo|mirror)-secret' /etc /var /root /home /tmp", check=False).stdout == ""
    )
