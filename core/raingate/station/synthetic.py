"""The SYNTHETIC benchmark of Cawley, Haylock and Dorling (2006), first set by Williams (1996)."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from raingate.data.record import Column, Record
from raingate.likelihoods.transformed import Transformed
from raingate.numerics.arrays import Array

NAME = "SYNTHETIC"
CREDIT = "Generated from the equations in Cawley, Haylock and Dorling (2006), after Williams (1996)."
TRAINING_ROWS = 256


def true_distribution(x: Array) -> Transformed:
    """The distribution that y is drawn from."""
    wave = np.sin(2.5 * x)
    return Transformed(wave * np.sin(1.5 * x), np.sqrt(0.01 + 0.25 * (1 - wave) ** 2))


def true_band(record: Record, target: str, x: Array) -> Array | None:
    """The true 5%, 50% and 95% points at x, if the record is this benchmark and y is being predicted."""
    known = record.credit == CREDIT and target == "y"
    return true_distribution(x).value(ndtri(np.array([[0.05], [0.5], [0.95]]))) if known else None


def synthetic_station(rows: int = TRAINING_ROWS + 1024, seed: int = 0) -> Record:
    """An undated table of x and y, with rows numbered from 1. The benchmark fits the first 256."""
    x_random, y_random = np.random.default_rng(seed).spawn(2)
    x = x_random.uniform(0, np.pi, rows)
    y = true_distribution(x).value(y_random.standard_normal(rows))
    frame = pd.DataFrame({"x": x, "y": y}, pd.Index(np.arange(1, rows + 1), name="date"))
    return Record(frame, {"x": Column(), "y": Column()}, name=NAME, credit=CREDIT)
