"""What every fit is told, whichever interface starts it."""

from dataclasses import dataclass
from typing import Any, ClassVar

from raingate.errors import InputError
from raingate.options import Options, option

MAX_EXTENSIONS = 100


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """The choices that every fit has.

    None means "choose for me". A run stores its settings with every such choice filled in.
    """

    kind: ClassVar[str]
    reading: ClassVar[dict[str, Any]] = {}  # the options with which this kind's files are read

    likelihood: str | None = option(None, "The error model. Default: the one recommended for the record.")
    test_from: str | None = option(
        None, "First held-out day, or 'none' to fit everything. Default: hold out the last 30%.", metavar="DATE"
    )
    seed: int = option(0, "The same seed gives the same result.")
    # None in a run that no count would repeat: one that was stopped, or stored before the count was kept.
    extensions: int | None = option(
        None, "Once the fit ends, run it for longer this many times. Each about doubles the work. Default: 0."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seed < 0:
            raise InputError("The seed must be zero or more.")
        if not 0 <= (self.extensions or 0) <= MAX_EXTENSIONS:
            raise InputError(f"A fit can be run for longer from 0 to {MAX_EXTENSIONS} times, not {self.extensions}.")
