"""Host facts for the rules' tests. Their shape is kept here, and test_facts.py holds it to the real one.

``make("debian12", ARM, gpu("7.0"), source="distro")`` is a system, patches to its facts, and settings.
"""

from plugins.module_utils._common.catalog import LAYOUTS
from plugins.module_utils._provisioner.readers import (
    counters,
    shared_files,
)
from plugins.plugin_utils._provisioner.rules.host import Host
from plugins.plugin_utils._provisioner.settings import schema

# ID, ID_LIKE, VERSION_ID, VERSION_CODENAME, UBUNTU_CODENAME, /etc/debian_version, glibc, package manager
SYSTEMS = {
    "ubuntu1604": ("ubuntu", "debian", "16.04", "xenial", "xenial", "stretch/sid", "2.23", "apt"),
    "ubuntu1804": ("ubuntu", "debian", "18.04", "bionic", "bionic", "buster/sid", "2.27", "apt"),
    "ubuntu2004": ("ubuntu", "debian", "20.04", "focal", "focal", "bullseye/sid", "2.31", "apt"),
    "ubuntu2204": ("ubuntu", "debian", "22.04", "jammy", "jammy", "bookworm/sid", "2.35", "apt"),
    "ubuntu2404": ("ubuntu", "debian", "24.04", "noble", "noble", "trixie/sid", "2.39", "apt"),
    "ubuntu2504": ("ubuntu", "debian", "25.04", "plucky", "plucky", "trixie/sid", "2.41", "apt"),
    "ubuntu2510": ("ubuntu", "debian", "25.10", "questing", "questing", "trixie/sid", "2.42", "apt"),
    "ubuntu2604": ("ubuntu", "debian", "26.04", "resolute", "resolute", "forky/sid", "2.43", "apt"),
    "ubuntu2804": ("ubuntu", "debian", "28.04", "future", "future", "duke/sid", "2.47", "apt"),
    "mint21": ("linuxmint", "ubuntu debian", "21.3", "virginia", "jammy", "bookworm/sid", "2.35", "apt"),
    "mint22": ("linuxmint", "ubuntu debian", "22", "wilma", "noble", "trixie/sid", "2.39", "apt"),
    "pop2204": ("pop", "ubuntu debian", "22.04", "jammy", "jammy", "bookworm/sid", "2.35", "apt"),
    "debian11": ("debian", "", "11", "bullseye", "", "11.11", "2.31", "apt"),
    "debian12": ("debian", "", "12", "bookworm", "", "12.11", "2.36", "apt"),
    "debian13": ("debian", "", "13", "trixie", "", "13.1", "2.41", "apt"),
    "debian_sid": ("debian", "", "", "forky", "", "forky/sid", "2.42", "apt"),
    "lmde6": ("linuxmint", "debian", "6", "faye", "", "12.1", "2.36", "apt"),
    "kali": ("kali", "debian", "2025.3", "kali-rolling", "", "kali-rolling", "2.41", "apt"),
    "rhel8": ("rhel", "fedora", "8.10", "", "", "", "2.28", "dnf"),
    "rhel9": ("rhel", "fedora", "9.4", "", "", "", "2.34", "dnf"),
    "rhel10": ("rhel", "centos fedora", "10.0", "", "", "", "2.39", "dnf"),
    "rhel11": ("rhel", "centos fedora", "11.0", "", "", "", "2.45", "dnf"),
    "rocky8": ("rocky", "rhel centos fedora", "8.9", "", "", "", "2.28", "dnf"),
    "alma9": ("almalinux", "rhel centos fedora", "9.5", "", "", "", "2.34", "dnf"),
    "oracle9": ("ol", "fedora", "9.3", "", "", "", "2.34", "dnf"),
    "centos10": ("centos", "rhel fedora", "10", "", "", "", "2.39", "dnf"),
    "amazon2023": ("amzn", "fedora", "2023", "", "", "", "2.34", "dnf"),
    "fedora42": ("fedora", "", "42", "", "", "", "2.41", "rpm"),
    "fedora44": ("fedora", "", "44", "", "", "", "2.43", "rpm"),
    "azurelinux3": ("azurelinux", "", "3.0", "", "", "", "2.38", "rpm"),
    "sles15": ("sles", "suse", "15.6", "", "", "", "2.38", "zypper"),
    "sles16": ("sles", "suse", "16.0", "", "", "", "2.40", "zypper"),
    "leap15": ("opensuse-leap", "suse opensuse", "15.6", "", "", "", "2.38", "zypper"),
    "tumbleweed": ("opensuse-tumbleweed", "opensuse suse", "20260101", "", "", "", "2.42", "zypper"),
    "arch": ("arch", "", "", "", "", "", "2.42", None),
    "alpine": ("alpine", "", "3.20.0", "", "", "", None, None),
}
LOADERS = {
    "x86_64": "/lib64/ld-linux-x86-64.so.2",
    "i386": "/lib/ld-linux.so.2",
    "aarch64": "/lib/ld-linux-aarch64.so.1",
    "armhf": "/lib/ld-linux-armhf.so.3",
    "ppc64le": "/lib64/ld64.so.2",
}
COMMAND = "/usr/local/bin/nsys"


def make(system="ubuntu2404", /, *patches, **settings):
    built = {**facts(system), "clock_offset": 0, "is_controller": False}
    for patch in patches:
        built = merged(built, patch)
    return Host(built, schema.load({f"profiling_{name}": value for name, value in settings.items()}))


def merged(base, patch):
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return {**base, **{key: merged(base.get(key), value) for key, value in patch.items()}}


def facts(system):
    """An x86_64 machine without a GPU or nsys, whose kernel and groups need no change."""
    name, like, version, codename, ubuntu_codename, debian_version, glibc, manager = SYSTEMS[system]
    return {
        "system": {
            "kernel": {"release": "6.8.0", "arch": "x86_64", "bits": 64},
            "userland": {"arch": "x86_64", "bits": 64},
            "glibc": glibc,
            "python": "3.12.3",
            "package_manager": manager,
            "boot_id": "first-boot",
            "time": 1800000000,
            "privileged": True,
            "read_only": False,
        },
        "distribution": {
            "id": name,
            "like": like.split(),
            "name": f"{name} {version}".strip(),
            "version": version,
            "codename": codename,
            "ubuntu_codename": ubuntu_codename,
            "debian_version": debian_version,
        },
        "platform": {
            "kind": "generic",
            "arch": "x86_64",
            **dict.fromkeys(("model", "soc", "l4t", "driveos", "container")),
            **dict.fromkeys(("wsl2", "wsl1", "chroot"), False),
        },
        "loaders": {
            arch: {"path": path, "present": arch == "x86_64", "path_taken": arch == "x86_64"}
            for arch, path in LOADERS.items()
        },
        "driver": {
            "version": None,
            "cuda": None,
            "loaded": False,
            "device": None,
            "marks": [],
            "smi_error": None,
        },
        "gpus": [],
        "counters": {
            "admin_only": None,
            "modules": ["nvidia"],
            "assignments": [],
            "option_file": "",
            "stale_initramfs": [],
            "changed_since_boot": False,
            "nvgpu": False,
            "grant_node": None,
            "grant_files": dict.fromkeys(counters.grant_files(""), ""),
            "grant_enabled": False,
        },
        "cuda": None,
        "libraries": {},
        "library_folders": {"system": ["/usr/lib"], "by_user": {}},
        "processes": {"stale_logins": [], "dcgm": [], "mps": False, "kubelet": False, "package_lock": None},
        "repositories": {"conflicts": [], "nvidia": [], "ours_enabled": [], "stamp": "0123"},
        "slurm": None,
        "job_access": None,
        "shared_folder": None,
        "modules": {},
        "alike": {},
        "debug_rights": [],
        "display": {"name": None, "reachable": False, "authority": False},
        "shared_files": {
            "paths": dict.fromkeys(shared_files.SHARED, "shared"),
            "boot_file": shared_files.boot_file(list(shared_files.SHARED)),
            "noexec": False,
            "state": "usable",
            "stuck_files": [],
        },
        "kernel": {
            **paranoid(1, {"/etc/sysctl.d/50-site.conf": 1})["kernel"],
            "ptrace_scope": paranoid(1)["kernel"]["perf_event_paranoid"],
            "kptr_restrict": 1,
            "seccomp": False,
            "capability_bound": "000001ffffffffff",
        },
        "tegra": {"debug_nodes": [], "udev_rules": ""},
        "users": [user("ann", "debug")],
        "unknown_users": [],
        "prover": user("ann", "debug"),
        "shells": {},
        "closed_accounts": {},
        "empty_groups": [],
        "incomplete_groups": [],
        "command": None,
        "health_timer": None,
        "groups": {"debug": group(), "video": group(), "render": None, "gpu-counters": None},
        "sudo_path": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
        "shell_noise": {},
        "homes": {},
        "tools": {name: _absent(layout.commands) for name, layout in LAYOUTS.items()},
        "remote_target": None,
        "launchers": {},
        "ledger": {
            "entries": 0,
            "error": None,
            "user_files": {},
            "lost_sources": [],
            "list": [],
            "unknown_users": [],
        },
        "unfinished_packages": {},
        "directory_answers": None,
        "home_trouble": {},
        "proofs": [],
        "source_check": None,
    }


def _absent(commands):
    return {
        "copies": [],
        "by_user": {"ann": lookup(None)} if commands else {},
        "commands": {
            f"{folder}/{name}": None for name in commands for folder in ("/usr/local/bin", "/usr/bin")
        },
        "launchers": {},
        "closed_folder": None,
    }


def user(name, *groups, uid=1000):
    return {"name": name, "uid": uid, "local": True, "groups": [name, *groups]}


def group(local=True):
    return {"gid": 990, "local": local, "members": []}


def machine(arch, kind="generic", bits=64, kernel=None, **platform):
    return {
        "system": {"kernel": {"arch": kernel or arch}, "userland": {"arch": arch, "bits": bits}},
        "platform": {"kind": kind, "arch": arch, **platform},
        "loaders": {name: dict.fromkeys(("present", "path_taken"), name == arch) for name in LOADERS},
    }


def jetson(l4t, soc="tegra234"):
    return machine("aarch64", "jetson", l4t=l4t, soc=soc)


ARM = machine("aarch64", "sbsa")
POWER = machine("ppc64le")
SPARK = machine("aarch64", "sbsa", model="NVIDIA_DGX_Spark")
DRIVEOS = machine("aarch64", "driveos", driveos="7.0.5.0-43328940", soc="tegra264")
XAVIER_NX = jetson("32.5.1", "tegra194")
WSL2 = {"platform": {"wsl2": True}}
CONTAINER = {"platform": {"container": "docker"}}
CHROOT = {"platform": {"chroot": True}}


def card(capability=None, pci_id=None, kernel_driver="nvidia"):
    return {
        "bus": "0000:3b:00.0",
        "pci_id": pci_id,
        "name": None,
        "compute_capability": capability,
        "kernel_driver": kernel_driver,
    }


def gpu(*capabilities, driver="535.104.05"):
    return {
        "gpus": list(map(card, capabilities)),
        "driver": {"version": driver, "loaded": True, "device": "/dev/nvidiactl"},
    }


def driverless_gpu(pci_id, kernel_driver=None):
    return {"gpus": [card(pci_id=pci_id, kernel_driver=kernel_driver)]}


V100 = gpu("7.0")


def paranoid(live, files=None, applied_at_boot=True):
    """``files`` gives what each sets at boot, in order of application."""
    assignments = [
        {"file": file, "value": value, "before_etc": False} for file, value in (files or {}).items()
    ]
    level = {
        "live": live,
        "next_boot": assignments[-1]["value"] if assignments else None,
        "assignments": assignments,
        "applied_at_boot": applied_at_boot,
    }
    return {"kernel": {"perf_event_paranoid": level}}


def copy(release, build="x64", **changes):
    """An nsys from one of NVIDIA's packages."""
    prefix = f"/opt/nvidia/nsight-systems-cli/{release}"
    return {
        "path": f"{prefix}/target-linux-{build}/nsys",
        "origin": "nvidia",
        "build": build,
        "package": f"nsight-systems-cli-{release}",
        "held": False,
        "version": f"{release}.90",
        "error": None,
        "script": False,
        "awaits": None,
        "chips": [],
        "cuptis": [],
        "damaged": [],
        "beside": [],
        "helper": f"{prefix}/host-linux-x64/QdstrmImporter",
        "stray_helper": None,
        "stamp": "0123456789abcdef",
        "missing_libraries": [],
        "root_owned": True,
        **changes,
    }


def distribution_copy(**changes):
    """As Debian installs it, with the importer where nsys does not look."""
    as_installed = {
        "path": "/usr/lib/x86_64-linux-gnu/nsight-systems/target-linux-x64/nsys",
        "origin": "distribution",
        "package": "nsight-systems-target",
        "helper": None,
        "stray_helper": "/usr/lib/nsight-systems/host-linux-x64/QdstrmImporter",
    }
    return copy("2022.4.2", **{**as_installed, **changes})


def lookup(real_path, **other_routes):
    """What a user's PATH leads to."""
    routes = {
        **dict.fromkeys(("site", "site_ssh", "terminal", "login", "ssh", "sudo"), real_path),
        **other_routes,
    }
    return {route: path and {"path": path, "real_path": path} for route, path in routes.items()}


def nsys(**details):
    return {"tools": {"nsys": details}}


def installed(in_use, *others, command=COMMAND):
    """``in_use`` is the copy on PATH, or None."""
    path = in_use and in_use["path"]
    copies = [found for found in (in_use, *others) if found]
    return nsys(copies=copies, commands={command: path}, by_user={"ann": lookup(path)})


def measured(samples=400, deep_samples=100, **changes):
    """A capture's result; by default a pass."""
    return {
        "user": "ann",
        "ran_at": "2026-12-01T09:30:00Z",
        "program": COMMAND,
        "report": "proof.nsys-rep",
        "exported": True,
        "samples": samples,
        "deep_samples": deep_samples,
        "deepest_stack": 59 if deep_samples else 1,
        "said": "",
        **changes,
    }
