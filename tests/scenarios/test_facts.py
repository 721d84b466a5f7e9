"""The facts module as other people's plays use it."""

from .support import call, value_after


def test_gathering_facts_without_root(ubuntu):
    ubuntu.variables |= {"ansible_user": "bob", "ansible_facts_modules": ["gpulab.profiling.host_facts"]}
    facts = value_after(ubuntu, "ansible_facts.gpulab_profiling", {"become": False, "gather_facts": True})
    assert facts["system"]["privileged"] is False
    assert (facts["system"]["userland"]["arch"], facts["system"]["userland"]["bits"]) == ("x86_64", 64)
    assert (facts["distribution"]["id"], facts["platform"]["container"]) == ("ubuntu", "podman")
    assert [user["name"] for user in facts["users"]] == ["bob"]
    assert [arch for arch, loader in facts["loaders"].items() if loader["present"]] == ["x86_64"]
    live = int(ubuntu.run("cat /proc/sys/kernel/perf_event_paranoid").stdout)
    assert facts["kernel"]["perf_event_paranoid"]["live"] == live


def test_a_stand_in_that_hangs_or_crashes_is_a_fact(ubuntu):
    hangs, crashes = (f"/opt/nvidia/nsight-systems/2025.{n}.1/target-linux-x64/nsys" for n in (1, 2))
    ubuntu.put(hangs, "#!/bin/sh\nsleep 600\n", 0o755)
    ubuntu.put(crashes, "#!/bin/sh\nkill -SEGV $$\n", 0o755)
    copies = call(ubuntu, "host_facts")["ansible_facts"]["gpulab_profiling"]["tools"]["nsys"]["copies"]
    problems = {copy["path"]: copy["error"] for copy in copies}
    assert "no answer" in problems[hangs]
    assert "signal 11" in problems[crashes]
