"""The values that no file of a capture may hold: those of variables, and most of the program's arguments.

No name tells a secret for sure. So every value is hidden, unless it is known to be harmless.
"""

import os
import re
from typing import Dict, Iterable, List, Pattern, Sequence

from .command_context import CommandContext

MASK = "***"
# After one dash, more letters may be a value, as in mysql's -pPASSWORD.
OPTION = re.compile(r"-[A-Za-z]{1,2}|--[a-z][a-z_.-]*\d?|--")
# As in --rate=0.1, TOKEN=x, -pword, or Hydra's +model.depth=4. Base64 has its = at the end.
ASSIGNMENT = re.compile(
    r"((?:--|[+~]*)(?:[a-z][a-z_.-]*\d?|[A-Z][A-Z_]*\d?)=|-[a-z](?=\w\w))([^=].*)", re.DOTALL
)
SMALL_NUMBER = re.compile(r"-?\d{1,3}(\.\d{1,4})?(e-?\d)?")
# These names only hide more than the rules for any name do.
ASKS_FOR_SECRET = re.compile(r"(?i)token|secret|pass|key|auth|cred|pw|pin\b|^-p$")
TOKEN_LIKE = re.compile(r"(?<!\S)(?=\S*[A-Za-z])(?=\S*\d)\S{8,}|\w{12,}")
URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s@]+)@")
SHORTEST_IN_TEXT = 4
# In events, a shorter value would often hit the name of a function, as the argument efficientnet_b0 would.
SHORTEST_VARIABLE, SHORTEST_ARGUMENT = 10, 16


class Secrets:
    def __init__(self, command: Sequence[str], place: CommandContext, user: str) -> None:
        self._place = place
        self.shown_command: List[str] = []
        values = [value for value in place.environment.values() if value != user and not self._is_path(value)]
        for before, word in zip(["", *command], command):
            assigned = ASSIGNMENT.fullmatch(word)
            name, value = (assigned[1], assigned[2]) if assigned else ("", word)
            is_asked_for = bool(ASKS_FOR_SECRET.search(name or (before if OPTION.fullmatch(before) else "")))
            is_harmless = self._is_harmless(value, is_asked_for) or (not name and OPTION.fullmatch(word))
            self.shown_command.append(word if is_harmless else name + MASK)
            if not is_harmless:
                # The text for `sh -c` holds paths, by which a report tells a launcher from the user's code.
                tokens = [token for token in TOKEN_LIKE.findall(value) if not self._is_path(token)]
                values += [value, word] if is_asked_for or name.isupper() else tokens
                if is_asked_for and not name:  # a very short value can be told only by its option
                    values.append(f"{before} {word}")
        values += [password for value in [*values, *command] for password in URL_PASSWORD.findall(value)]
        self._in_text = _pattern_for_text(values, place.environment)
        variables = set(place.environment.values())
        self.in_events = {
            os.fsencode(value)
            for value in values
            if len(value) >= (SHORTEST_VARIABLE if value in variables else SHORTEST_ARGUMENT)
            and re.search(r"\d", value)
            and re.search("[A-Za-z]", value)
        }

    def hidden_in(self, text: str) -> str:
        """The text of a log, without the values that the program or the profiler has printed."""
        return self._in_text.sub(lambda found: (found[1] or "") + MASK, text)

    def _is_harmless(self, word: str, is_asked_for: bool) -> bool:
        if self._is_path(word):
            return True
        return not is_asked_for and bool(SMALL_NUMBER.fullmatch(word) or self._place.find(word))

    def _is_path(self, word: str) -> bool:
        return os.path.exists(os.path.join(self._place.folder, word))


def _pattern_for_text(values: Iterable[str], environment: Dict[str, str]) -> Pattern[str]:
    """A value that is too short to be told from other text is hidden where it follows its name."""
    named = [f"{re.escape(name)}=(?={re.escape(value)})" for name, value in environment.items() if value]
    lines = {line for value in values for line in value.splitlines() if len(line) >= SHORTEST_IN_TEXT}
    bare = [
        re.escape(line) if TOKEN_LIKE.search(line) else rf"(?<!\w){re.escape(line)}(?!\w)"
        for line in sorted(lines, key=len, reverse=True)
    ]
    return re.compile("|".join([rf"(?m)\b({'|'.join(named) or '(?!)'}).*$", *bare]))
