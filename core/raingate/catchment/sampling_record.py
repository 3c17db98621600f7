"""How a run's draws came about."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sampling:
    weight: float  # the power on the likelihood
    evaluations: int
    populations: int
    agreeing: int
    acceptance: tuple[float, ...]  # of local moves and of jumps
    stride: int  # sweeps between stored draws
    stopped: bool  # by the user
