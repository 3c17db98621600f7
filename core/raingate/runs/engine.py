"""What a kind of fit must offer for the handle to drive it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from raingate.data.record import Record
from raingate.numerics.arrays import Array
from raingate.runs.run import Run
from raingate.runs.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """A fit's state between two steps. Nothing in it changes afterwards. Each kind adds what it plots."""

    phase: str  # a few words, e.g. "Warming up"
    progress: float = 0.0  # through the phase, from 0 to 1
    message: str = ""  # one plain sentence


class Engine(ABC):
    """Building one is quick, and raises InputError for anything wrong with the record or the settings."""

    record: Record
    settings: Settings  # with the defaults filled in

    @abstractmethod
    def __init__(self, record: Record, settings: Settings) -> None: ...

    @abstractmethod
    def step(self) -> bool:
        """Work for a fraction of a second. False once there is nothing left to do."""

    @abstractmethod
    def snapshot(self) -> Snapshot:
        """Called after every step, so it is cheap: anything costly is worked out on request, from the snapshot."""

    @abstractmethod
    def result(self) -> Run | None:
        """The run so far, or None if it is too early for one."""

    @abstractmethod
    def extend(self) -> None:
        """Allow about as much work again."""

    @abstractmethod
    def checkpoint(self) -> dict[str, Array]:
        """Numeric arrays from which `restore` carries on exactly as this engine would."""

    @abstractmethod
    def restore(self, state: dict[str, Array]) -> None: ...
