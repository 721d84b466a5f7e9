"""Parsers for the values of settings, as people type them in YAML, in INI inventories and after ``-e``.

Each takes what Ansible delivers, and returns a clean value or raises ValueError with the cause.
"""

from __future__ import annotations

import ast
import contextlib
import difflib
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Callable, TypeVar
from urllib.parse import urlsplit

from ..._common.release import Release

T = TypeVar("T")
Parser = Callable[[Any], T]
MAX_CHARACTERS = 1_000_000
ESCAPES = dict(zip("\a\b\f\n\r\t\v", (f"\\{letter}" for letter in "abfnrtv")))
TRUE_WORDS = ("true", "t", "yes", "y", "on", "1")
FALSE_WORDS = ("false", "f", "no", "n", "off", "0")


class Doubtful(str):
    """An account's name that may have been mistyped. If the host lacks it, ``doubt`` says what went wrong."""

    doubt = ""


def nearest(word: str, valid: Iterable[str]) -> str:
    """A hint "; did you mean ...?" to append to an error, or nothing if no valid word is close."""
    close = difflib.get_close_matches(word.lower(), list(valid), n=1, cutoff=0.5)
    return f"; did you mean {close[0]}?" if close else ""


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """Copy nested mappings and lists, with the function applied to every other value in them."""
    if isinstance(value, Mapping):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [map_leaves(function, item) for item in value]
    return function(value)


def text(value: Any) -> str:
    """Text that is not blank. A number is refused, as YAML reads 24.10 as 24.1, and 012345 as 5349."""
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        raise ValueError(f"{value} was read as a number, which may have changed its digits; put it in quotes")
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected text, not {value!r}")
    # Joining drops Ansible's string subclass, and its tags with it.
    return "".join(value.strip())


def without_comment(value: Any) -> str:
    if re.search(r"\s[#;]", text(value)):
        raise ValueError("ends in a comment, which an INI file makes part of the value; give it its own line")
    return text(value)


def boolean(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in TRUE_WORDS + FALSE_WORDS:
        raise ValueError(f"{value!r} is neither true nor false")
    return word in TRUE_WORDS


def one_of(*choices: str, aliases: Mapping[str, str] | None = None) -> Parser[str]:
    return word_among(choices, f"one of {', '.join(choices)}", aliases)


def word_among(choices: Sequence[str], what: str, aliases: Mapping[str, str] | None = None) -> Parser[str]:
    def parse(value: Any) -> str:
        word = str(value).strip().lower().replace("-", "_")
        word = (aliases or {}).get(word, word)
        if word not in choices:
            raise ValueError(f"{value!r} is not {what}{nearest(word, choices)}")
        return "".join(word)

    return parse


def list_of(parse_item: Parser[T]) -> Parser[tuple[T, ...]]:
    """A parser of lists that drops repeats. It also takes one item alone, ``a,b``, ``a b`` and ``[a, b]``."""

    def parse(value: Any) -> tuple[T, ...]:
        if isinstance(value, str):
            value = _split(without_comment(value)) if value.strip() else []
        items = value if isinstance(value, (list, tuple)) else [value]
        parsed = [parse_item(item) for item in items]
        return tuple(item for at, item in enumerate(parsed) if item not in parsed[:at])

    return parse


def account_names(value: Any) -> tuple[str, ...]:
    """Users and %groups. Restores the backslash of ``LAB\\ann``, which Ansible reads as an escape."""

    def restored(written: Any) -> Any:
        if not isinstance(written, str):
            return written
        # A line end or a tab also parts a list, so those count only after a domain's capitals.
        escapes = r"[\a\b\f\v]|(?<=[A-Z]{2})[\n\r\t](?=[a-z])"
        return re.sub(escapes, lambda found: ESCAPES[found.group()], written)

    def name(item: Any) -> str:
        found = Doubtful(text(restored(item)))
        if " " in found and isinstance(value, str) and not re.search(r"""[,"'\[]""", value):
            found.doubt = "its spaces may have been meant to part several names"
        elif re.search(r"\w[\n\r\t]\w+(,.*)?\Z", restored(value) if isinstance(value, str) else found):
            found.doubt = r"Ansible reads the \t, \n or \r in a name such as lab\tom as white space"
        return found if found.doubt else str(found)

    return list_of(name)(restored(value))


def _split(written: str) -> Any:
    """Turn a list that was written as one string into its items."""
    if re.match(r"\[?\s*\{", written):
        return _literal(written)
    if written.count("[") != written.count("]"):
        raise ValueError(f"{written!r} is cut short; quote a value that has spaces")
    # Only brackets around the whole make a list; those of nodes[0:3] and [::1] belong to the item.
    enclosed = re.fullmatch(r"\[((?:[^][]|\[[^][]*\])*)\]", written)
    inner = enclosed.group(1) if enclosed else written
    # With commas or quotes, a name may hold spaces, as "%domain users" does.
    keeps_spaces = re.search(r"""[,"']""", inner) or inner.startswith("%")
    words = re.split(r",|\s(?=%)", inner) if keeps_spaces else inner.split()
    return [word.strip().strip("\"'") for word in words if word.strip()]


def _literal(written: str) -> Any:
    try:
        return ast.literal_eval(written)
    except (SyntaxError, TypeError, ValueError):
        raise ValueError("is text that looks like a mapping; give it as YAML or JSON") from None


def record(build: Callable[..., T], required: Iterable[str], **fields: Parser[Any]) -> Parser[T]:
    """A parser of a mapping with fixed keys. Each key has its own parser, and ``build`` gets the results."""

    def parse(value: Any) -> T:
        if not isinstance(value, Mapping):
            raise ValueError(f"each entry is a mapping with the keys {', '.join(fields)}, not {value!r}")
        for key in value:
            if key not in fields:
                raise ValueError(f"an entry has the unknown key {key!r}{nearest(str(key), fields)}")
        for key in required:
            if value.get(key) is None:
                raise ValueError(f"an entry lacks the key {key}")
        return build(**{str(key): fields[key](item) for key, item in value.items() if item is not None})

    return parse


def mapping(value: Any) -> Mapping[Any, Any]:
    """A mapping, or one that was written as the string ``{a: 1}`` or ``a=1,b=2``."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        import yaml  # only here, as a host need not have it

        with contextlib.suppress(yaml.YAMLError):
            value = yaml.load(str(value), yaml.BaseLoader)  # which leaves 12.10 as it is written
    elif isinstance(value, str) and all("=" in pair for pair in value.replace(",", " ").split()):
        value = dict(pair.split("=", 1) for pair in value.replace(",", " ").split())
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a mapping such as {{a: 1, b: 2}} or a=1,b=2, not {value!r}")
    return value


def text_mapping(value: Any) -> dict[str, str]:
    return {text(key): text(item) for key, item in mapping(value).items()}


def command(value: Any) -> tuple[str, ...]:
    """A command's words, from a list or as a shell would split a line."""
    is_list = isinstance(value, str) and re.fullmatch(r"""\s*\[\s*["'].*\]\s*""", value, re.DOTALL)
    value = _literal(value.strip()) if is_list else value
    return tuple(map(_word, value if isinstance(value, (list, tuple)) else shlex.split(text(value))))


def file_name(value: Any) -> str:
    name = without_comment(value)
    if not re.fullmatch(r"\w[\w .+=-]{0,99}", name):
        raise ValueError("expected a file's name without a folder, of letters, digits and . _ + = -")
    return name


def _word(value: Any) -> str:
    """One word of a command or a variable's value, exactly as it is, spaces and all."""
    # Octal does not change 0 to 7, so {CUDA_VISIBLE_DEVICES: 1} needs no quotes.
    if not isinstance(value, str) and not re.fullmatch("[0-7]", str(value)):
        raise ValueError(f"YAML read a word as {value!r}, which may not be what was typed; put it in quotes")
    return "".join(str(value))


def environment(value: Any) -> dict[str, str]:
    """Environment variables, from a mapping or from ``A=1 B=2``."""
    if isinstance(value, str) and not value.lstrip().startswith("{"):
        pairs = [word.partition("=") for word in shlex.split(value)]
        if any(re.search(r",[A-Za-z_]\w*=", setting) for _name, _equals, setting in pairs):
            raise ValueError("A=1,B=2 may be one variable or two; part them with spaces, or write a mapping")
        value = {name if equals else "": setting for name, equals, setting in pairs}
    if not all(re.fullmatch(r"[A-Za-z_]\w*", str(name)) for name in mapping(value)):
        raise ValueError("expected NAME=value, or a mapping of such names")
    return {text(name): _word(item) for name, item in mapping(value).items()}


def short_text(value: Any) -> str:
    if len(str(value)) > MAX_CHARACTERS:
        raise ValueError(f"is longer than {MAX_CHARACTERS} characters; give only the lines around the error")
    return text(value)


def file_text(value: Any) -> str:
    with open(readable_file(value), encoding="utf-8", errors="replace") as file:
        content = file.read(MAX_CHARACTERS + 1)
    if not content.strip():
        raise ValueError(f"{path(value)} is empty")
    return short_text(content)


def word_or(words: tuple[str, ...], parse_other: Parser[T]) -> Parser[str | T]:
    def parse(value: Any) -> str | T:
        word = str(value).strip().lower()
        if word in words:
            return "".join(word)
        try:
            return parse_other(value)
        except ValueError as error:
            raise ValueError(f"{error} (or {' or '.join(words)}){nearest(word, words)}") from None

    return parse


def integer(lowest: int, highest: int) -> Parser[int]:
    def parse(value: Any) -> int:
        if not re.fullmatch(r"[+-]?\d+", str(value).strip()) or not lowest <= int(value) <= highest:
            raise ValueError(f"{value!r} is not a whole number from {lowest} to {highest}")
        return int(value)

    return parse


def _version_text(value: Any) -> str:
    """A release without its v. A number is refused, as 2025.2 and 2025.20 are the same one."""
    if isinstance(value, float):
        raise ValueError(f"it was read as a number, which loses a last 0; write v{value} or v{value}0")
    return re.sub("^v", "", str(value).strip())


def cuda_release(value: Any) -> Release:
    written = _version_text(value)
    return Release((int(written),)) if re.fullmatch(r"\d\d", written) else Release.of_cuda(written)


def release(value: Any) -> Release:
    written = _version_text(value)
    if not re.fullmatch(r"20\d\d(\.\d+){0,2}|20\d\d(\.\d+){3}\S*", written):
        raise ValueError(f"{value!r} is not a release such as v2025.3 or 2025.3.1")
    return Release.of(written)


def url(value: Any) -> str:
    written = text(value)
    try:
        parts = urlsplit(written)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"""[\s"]""", written) or "@" in parts.path + parts.query + parts.fragment:
        # Not quoted back, as it may hold a password.
        raise ValueError("is not an http:// or https:// URL; percent-encode special characters in a password")
    return written.rstrip("/")


def url_without_password(value: Any) -> str:
    if urlsplit(url(value)).username:
        raise ValueError("stays in the host's sources, so put its password in /etc/apt/auth.conf.d instead")
    return url(value)


def _hexadecimal(digits: int, what: str) -> Parser[str]:
    def parse(value: Any) -> str:
        bare = re.sub(r"^(sha256:|0x)|\s", "", text(value).lower())
        if not re.fullmatch(f"[0-9a-f]{{{digits}}}", bare):
            raise ValueError(f"{value!r} is not {what} of {digits} hexadecimal digits")
        return bare

    return parse


sha256 = _hexadecimal(64, "a SHA-256 checksum")


def fingerprints(value: Any) -> tuple[str, ...]:
    # gpg prints a fingerprint in groups of four, which are not a list.
    joined = re.sub(r"(?<=\b\w{4}) +(?=\w{4}\b)", "", value) if isinstance(value, str) else value
    return tuple(found.upper() for found in list_of(_hexadecimal(40, "a key's fingerprint"))(joined))


def path(value: Any) -> Path:
    """A path on the controller, made absolute from the folder that Ansible was started in."""
    return Path(os.path.abspath(os.path.expanduser(without_comment(value))))


def readable_file(value: Any) -> str:
    if not path(value).is_file() or not os.access(path(value), os.R_OK):
        raise ValueError(f"{path(value)} is not a file that this user can read")
    return str(path(value))


def path_on_host(value: Any) -> str:
    written = without_comment(value)
    if not written.startswith("/") or not written.isprintable():
        raise ValueError(f"{value!r} is not a path that starts with /")
    return os.path.normpath(written)


def plain_path_on_host(value: Any) -> str:
    """A folder that can stand on PATH, in a modulefile and in the LD_PRELOAD that nsys sets."""
    path = path_on_host(value)
    if odd := re.search(r"[^\w/.+@,=-]", path, re.ASCII):
        raise ValueError(
            f"{value!r} holds {odd.group()!r}, which a folder of programs cannot have in its path"
        )
    if path.strip("/") == "":
        raise ValueError("name a folder of its own, and not /")
    return path


def folder_in_home(value: Any) -> str:
    folder = os.path.normpath(re.sub("^~/", "", without_comment(value)))
    if folder.startswith(("/", "~")) or ".." in folder.split("/"):
        raise ValueError(f"{value!r} is not a folder inside each user's home, such as ~/cuda-project")
    return folder


def writable_folder(value: Any) -> Path:
    folder = path(value)
    existing = next(part for part in (folder, *folder.parents) if os.path.exists(part))
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise ValueError(f"{existing} is not a folder that this user can write to")
    return folder


def certificate_file(value: Any) -> str:
    """The certificates in a PEM file, without any private key beside them."""
    pem = path(value).read_text(encoding="ascii", errors="ignore")
    certificates = re.findall(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", pem, re.DOTALL)
    if not certificates:
        raise ValueError(f"{path(value)} holds no PEM certificate")
    return "\n".join(certificates) + "\n"
