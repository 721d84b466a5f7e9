"""Give a package module its source, with the files and secrets that never enter a task or a fact."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._rules.host import Host
from .._rules.sources import BUNDLE, Source
from .._rules.tools.catalog import Tool
from . import bundles, files
from .remote import Remote, describe_failure


class Supplier:
    def __init__(self, remote: Remote, host: Host, tools: Sequence[Tool], surveys: dict[str, Any]) -> None:
        self._remote, self._host, self._surveys = remote, host, surveys
        self._prefixes = list(dict.fromkeys(prefix for tool in tools for prefix in tool.prefixes))
        self._patterns = [tool.packages for tool in tools]
        self._pushed: dict[str, list[str]] = {}

    def arguments(self, source: Source) -> dict[str, Any]:
        settings = self._host.settings
        access = {
            "proxy": settings.proxy,
            "no_proxy": list(settings.no_proxy),
            "credentials": source.credentials,
            "ca_certificate": settings.ca_file,
            "timeout": settings.network_timeout,
            "lock_timeout": settings.lock_timeout,
        }
        return {"source": {**source.arguments, "files": self._files(source)}, "access": access}

    def _files(self, source: Source) -> list[str]:
        if source.label not in self._pushed:
            local = [files.checked(source.file, self._host.settings.ca_file)] if source.file else []
            local += [bundles.checked_archive(self._host)] if source == BUNDLE else []
            self._pushed[source.label] = [self._remote.push(path) for path in local]
        return self._pushed[source.label]

    def survey(self, source: Source, spec: str | None) -> dict[str, Any]:
        """Each question is put to the host once a run, and for all the tools at once."""
        question = f"{source.label} {spec or ''}"
        if question not in self._surveys:
            prefixes = [
                prefix for prefix in self._prefixes if spec and spec.startswith(prefix)
            ] or self._prefixes
            arguments: dict[str, Any] = {
                "prefix": prefixes,
                "patterns": self._patterns,
                "only": [spec] if spec else [],
            }
            arguments |= self.arguments(source)
            result = self._remote.attempt("package_offers", arguments)
            self._surveys[question] = (
                {"error": describe_failure(result), "cause": result.get("cause")}
                if result.get("failed")
                else {"offers": result["offers"], "notes": result["notes"]}
            )
        return dict(self._surveys[question])
