"""A host that answers from recordings, for the flows to run against without Ansible."""

import functools
import importlib
import json
import tarfile

import yaml

from plugins.plugin_utils._provisioner.engine.run import Play, Run
from plugins.plugin_utils._provisioner.engine.state import State

from .hosts import merged
from .recordings import answer, facts_in, recorded


@functools.cache
def choices_of(module):
    code = importlib.import_module(f"plugins.modules.{module}")
    options = yaml.safe_load(code.DOCUMENTATION).get("options", {})
    return {
        name: one["choices"] for name, one in options.items() if "choices" in one and one["type"] == "str"
    }


class FakeHost:
    """Takes recordings' names, patches to every look at the facts, and settings without their prefix."""

    is_controller, login_user = False, "admin"

    def __init__(self, *recordings, facts=(), name="lab", check_mode=False, **settings):
        self.name, self.check_mode, self.answers = name, check_mode, recorded(*recordings)
        self.written = {f"profiling_{key}": value for key, value in {"users": "ann", **settings}.items()}
        self.calls, self.logged, self.discarded, self.fleet = [], [], [], [self]
        self.state = self.facts = None
        self.as_typed = {}
        for result in self.answers.get("host_facts", ()):
            for patch in facts:
                result["ansible_facts"]["gpulab_profiling"] = merged(facts_in(result), patch)

    def take(self, *steps, **options):
        """Run steps as Ansible would: each anew, from the plain data that the one before it left."""
        for step in steps:
            states = {host.name: host.state for host in self.fleet if host.state}
            play = Play(self.written, states=states.copy, batch_size=len(self.fleet), as_typed=self.as_typed)
            run = Run(self, play, self.state, self.facts)
            result = step(run, **options)
            self.state, self.facts = State.from_fact(json.loads(json.dumps(run.state.as_fact()))), run.facts
        return result

    @property
    def modules(self):
        return [module for module, _options in self.calls]

    @property
    def found(self):
        return {finding.id: finding for finding in self.state.findings}

    @property
    def changes(self):
        return [change["change"] for change in self.state.changes]

    def options_of(self, module):
        return [options for name, options in self.calls if name == module]

    def run(self, module, options):
        for name, choices in choices_of(module).items():
            assert options.get(name, choices[0]) in choices, f"{module} would refuse its option {name}"
        result = answer(self.answers, module, self.modules)
        self.calls.append((module, options))
        if isinstance(result, Exception):
            raise result
        return json.loads(json.dumps(result))

    def temporary_path(self, name):
        return f"/remote/{name}"

    def push(self, local):
        return self.temporary_path(local.name)

    def fetch(self, remote, local):
        """A stand-in for the file: an empty archive."""
        tarfile.open(local, "w").close()

    def discard(self, remote):
        self.discarded.append(remote)

    def tell(self, words):
        self.logged.append(words)

    def log(self, details):
        self.logged.append(details)


def together(*hosts):
    for host in hosts:
        host.fleet = list(hosts)
    return hosts


def in_step(hosts, *steps):
    return [[host.take(step) for host in hosts] for step in steps][-1]
