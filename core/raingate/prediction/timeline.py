"""When the rows of a record fall. Winter-only records, gaps and model calendars all pass through here."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from raingate.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Timeline:
    """``days`` counts from the first row. In an undated table each row counts as a day."""

    days: Array
    step: float  # the usual time between rows, in days
    dated: bool

    @classmethod
    def of(cls, index: pd.Index) -> Self:
        dated = not pd.api.types.is_numeric_dtype(index)
        elapsed = index - index[0]
        days = np.asarray(elapsed / pd.Timedelta(days=1) if dated else elapsed, np.float64)
        return cls(days, float(np.quantile(np.diff(days), 0.5, method="lower")) if len(days) > 1 else 1.0, dated)

    @property
    def steps(self) -> Array:
        """Each row's time, in whole steps."""
        return np.concatenate([[0], np.cumsum(np.maximum(np.rint(np.diff(self.days) / self.step), 1))]).astype(np.int64)
