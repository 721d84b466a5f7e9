"""Write files atomically, and read and write the collection's JSON files, each with a format number."""

import contextlib
import fcntl
import json
import os
import tempfile
from pathlib import Path
from typing import Any, Dict, Iterator, Optional, Tuple

from ..._common.errors import Failure

STATE_FOLDER = Path("/var/lib/gpulab-profiling")
# A leading dot and no extension keep apt, systemd and udev from reading a half-written file.
TEMPORARY_PREFIX = ".gpulab-profiling-"


def write_atomically(path: Path, content: bytes, mode: int, owner: Optional[Tuple[int, int]] = None) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=str(path.parent), prefix=TEMPORARY_PREFIX)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if owner:
                os.fchown(descriptor, *owner)
            os.fchmod(descriptor, mode)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, str(path))
    except OSError:
        os.unlink(temporary)
        raise


def make_folder(path: Path, mode: int = 0o755) -> None:
    """Create a folder if it is missing, with this mode whatever the umask is."""
    if not path.is_dir():
        path.mkdir(exist_ok=True)
        path.chmod(mode)


def remove_file(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        path.unlink()


class Document:
    """A JSON file of the form ``{"format": N, key: content}``. An absent file reads as empty."""

    def __init__(
        self, path: Path, key: str, format_number: int, content_type: type = list, mode: int = 0o644
    ) -> None:
        self._mode = mode
        self.path, self.key, self.format_number, self._content_type = path, key, format_number, content_type

    def read(self) -> Any:
        try:
            document: Dict[str, Any] = json.loads(self.path.read_bytes())
            found, content = document["format"], document[self.key]
        except FileNotFoundError:
            return self._content_type()
        except (ValueError, KeyError, TypeError) as error:
            raise Failure(f"{self.path} is damaged ({error})") from error
        if found != self.format_number:
            raise Failure(f"{self.path} has format {found}, which needs a newer gpulab.profiling")
        if not isinstance(content, self._content_type):
            raise Failure(f"{self.path} is damaged ({self.key} is no {self._content_type.__name__})")
        return content

    def render(self, content: Any) -> bytes:
        text = json.dumps({"format": self.format_number, self.key: content}, indent=1, sort_keys=True)
        return (text + "\n").encode()

    def write(self, content: Any) -> None:
        write_atomically(self.path, self.render(content), self._mode)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        make_folder(self.path.parent)
        # Root's alone, so that no user can stall a run by holding it.
        lock = os.open(str(self.path.parent / "lock"), os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        finally:
            os.close(lock)
