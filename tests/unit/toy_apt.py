"""A stand-in for apt and dpkg, which writes its marks and its log before it acts, as the real apt does."""

import os
import re

from plugins.module_utils._common.commands import Output

DEPENDS = {"tool": ["lib", "extra"], "other-tool": ["lib"], "lib": ["base"], "needs-lib": ["lib"]}
RECOMMENDS = {"likes-extra": ["extra"]}


def closure(names, *relations):
    """With what they need first."""
    found = []
    for name in names:
        below = [other for relation in relations for other in relation.get(name, [])]
        found += [*closure(below, *relations), name]
    return list(dict.fromkeys(found))


class ToyApt:
    def __init__(self, folder, may_be_cut):
        self.states, self._may_be_cut, self._clock = {}, may_be_cut, 0
        self.marks, self.history, self.info = folder / "extended_states", folder / "history.log", folder
        self.marks.touch()

    def automatic(self):
        return set(self.marks.read_text().split()) & set(self.states)

    def install(self, names, command, *relations):
        new = [name for name in closure(names, DEPENDS, *relations) if name not in self.states]
        manual = set(names) - (set(new) if "Mark-Auto=true" in command else set())
        self.marks.write_text(" ".join((self.automatic() | set(new)) - manual))
        listed = ", ".join(f"{name}:amd64 (1{'' if name in manual else ', automatic'})" for name in new)
        with self.history.open("a") as log:
            log.write(f"\nStart-Date: today\nCommandline: {command}\nInstall: {listed}\n" if new else "")
        for name in reversed(new) if relations else new:  # dpkg may unpack in any order
            self._may_be_cut()
            self._clock += 1
            self.states[name] = "unpacked"
            (self.info / f"{name}.list").touch()
            os.utime(self.info / f"{name}.list", (self._clock, self._clock))
        self._may_be_cut()
        self.configure()

    def configure(self):
        self.states = dict.fromkeys(self.states, "installed")

    def _with_dependents(self, names):
        order = reversed(closure(sorted(self.states), DEPENDS))
        return [name for name in order if name in self.states and set(closure([name], DEPENDS)) & set(names)]

    def _remove(self, names, marks):
        going = self._with_dependents(names)
        marks.write_text(" ".join(set(marks.read_text().split()) - set(going)))
        for name in going:
            self._may_be_cut()
            del self.states[name]

    def run(self, argv, *_limits):
        """In the place of _commands.run."""
        return Output(0, getattr(self, "_" + argv[0].replace("-", "_"))(argv[1:]), "")

    def _apt_get(self, words):
        verb = next(word for word in words if word in ("install", "remove", "purge"))
        names = [word for word in words[words.index(verb) + 1 :] if not word.startswith("-")]
        if "--simulate" in words and verb == "install":
            return "".join(
                f"Inst {name} (1 toy)\n" for name in closure(names, DEPENDS) if name not in self.states
            )
        if "--simulate" in words:
            return "".join(f"Remv {name} [1]\n" for name in self._with_dependents(names))
        if verb == "install":
            self.install(names, " ".join(words))
        else:
            other = [word.partition("=")[2] for word in words if "Dir::State::extended_states=" in word]
            self._remove(names, self.info / other[0] if other else self.marks)
        return ""

    def _apt_mark(self, words):
        if "auto" in words:
            self.marks.write_text(" ".join(self.automatic() | set(words[words.index("auto") + 1 :])))
        return "\n".join(self.automatic())

    def _dpkg(self, words):
        if "--configure" in words:
            self.configure()
        return "amd64\n" if words == ["--print-architecture"] else ""

    def _dpkg_query(self, words):
        def row(name):
            fields = {
                "db:Status-Status": self.states[name],
                "binary:Package": name,
                "Version": "1",
                "Architecture": "amd64",
                "Depends": ", ".join(DEPENDS.get(name, [])),
                "Recommends": ", ".join(RECOMMENDS.get(name, [])),
            }
            return re.sub(r"\$\{(.+?)\}", lambda field: fields.get(field.group(1), ""), words[2])

        return "".join(map(row, self.states)) if words[0] == "--show" else ""
