"""Command lines as each shell needs them written."""

import re
import shlex
from collections.abc import Sequence

_BARE = re.compile(r"--[a-z-]+|[A-Za-z0-9][A-Za-z0-9.]*")
_POWERSHELL_QUOTES = re.compile("['\u2018\u2019\u201a\u201b]")  # it takes the curly ones for apostrophes too


def for_posix(words: Sequence[str]) -> str:
    return " ".join(word if _BARE.fullmatch(word) else _posix_literal(word) for word in words)


def for_powershell(words: Sequence[str]) -> str:
    return " ".join(word if _BARE.fullmatch(word) else _powershell_literal(word) for word in words)


def _posix_literal(word: str) -> str:
    """Quoted even where only PowerShell needs it, as for a comma, so that one line usually serves both."""
    quoted = shlex.quote(word)
    return f"'{word}'" if quoted == word else quoted


def _powershell_literal(word: str) -> str:
    doubled = _POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", word)
    return f"'{doubled}'"
