"""Ask a host's package sources what they offer, and build the package modules' options for a source.

The options hold passwords and files from the controller, so they are made here and never in a task.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ....module_utils._provisioner.types.packages import SourceListing
from ..model.catalog import TOOLS
from ..rules.platforms import systems
from ..rules.platforms.sources import BUNDLE, HOST, Source
from . import bundles, package_files
from .remote import describe_failure
from .run import Run


class PackageSources:
    def __init__(self, run: Run, tools: Iterable[str] | None = None) -> None:
        self._run = run
        self._tools = [TOOLS[name] for name in (run.tools if tools is None else tools) if name in TOOLS]
        self._pushed: dict[str, list[str]] = {}  # the files that are on the host already, by source

    def options(
        self, source: Source, architectures: Mapping[str, str | None] | None = None
    ) -> dict[str, object]:
        settings = self._run.settings
        access = {
            "proxy": settings.proxy,
            "no_proxy": list(settings.no_proxy),
            "credentials": source.credentials,
            "ca_certificate": settings.ca_file,
            "timeout": settings.network_timeout,
            "lock_timeout": settings.lock_timeout,
            "run_id": self._run.share_package_indexes(),
        }
        described = {**source.arguments, "files": self._pushed_files(source), "architectures": architectures}
        described["install_dir"] = None if source == HOST else settings.install_dir
        return {"source": described, "access": access}

    def options_for_shared_download(self, source: Source, specs: Sequence[str]) -> dict[str, object]:
        """Options that install from a bundle, which the first host to ask downloads for its platform."""
        run = self._run

        def fetch(target: Path) -> None:
            on_host = run.remote.temporary_path("downloaded.tar")
            run.call("package_download", {"specs": list(specs), "dest": on_host, **self.options(source)})
            run.remote.fetch(on_host, target)

        wanted = json.dumps([systems.bundle_name(run.host), source.arguments, sorted(specs)])
        archive = run.remote.fetch_once(hashlib.sha256(wanted.encode()).hexdigest(), "bundle.tar", fetch)
        self._pushed[BUNDLE.label] = [run.remote.push(archive)]
        return self.options(BUNDLE)

    def _pushed_files(self, source: Source) -> list[str]:
        run = self._run
        if source.label not in self._pushed:
            local = []
            if source.file:
                local.append(package_files.checked(source.file, run.remote, run.settings.ca_file))
            if source == BUNDLE:
                local.append(bundles.checked_archive(run.host, run.remote))
            self._pushed[source.label] = list(map(run.remote.push, local))
        return self._pushed[source.label]

    def offers(self, source: Source, spec: str | None) -> SourceListing:
        """What a source has of all the tools, or of the one package ``spec``. Each is asked once a run."""
        key, state = f"{source.label} {spec or ''}", self._run.state
        if key not in state.source_answers:
            prefixes = list(dict.fromkeys(prefix for tool in self._tools for prefix in tool.prefixes))
            options = {
                "prefix": [prefix for prefix in prefixes if spec and spec.startswith(prefix)] or prefixes,
                "patterns": [tool.packages for tool in self._tools],
                "only": [spec] if spec else [],
            }
            result = self._run.remote.run("package_offers", {**options, **self.options(source)})
            error = describe_failure(result) if result.get("failed") else None
            offers, notes = result.get("offers", []), result.get("notes", [])
            answer = SourceListing(offers=offers, notes=notes, error=error, cause=result.get("cause"))
            state.note_source_answer(key, answer)
        return state.source_answers[key]
