"""A loss rule, made ready for the rows of one source."""

import numpy as np

from raingate.numerics.arrays import Array
from raingate.risk.curve import Curve, curve_of
from raingate.risk.damage import damage_from
from raingate.risk.events import Charges, charge_events, roll
from raingate.risk.hazard import windows_of
from raingate.risk.results import History
from raingate.risk.settings import LossSettings
from raingate.risk.sources import Source
from raingate.risk.years import Years, quietest_month


class Charger:
    """``curve`` is by default the one that the settings give."""

    def __init__(self, source: Source, settings: LossSettings, curve: Curve | None = None) -> None:
        self.settings = settings
        self.rows = source.counted_rows(settings.match_observed)
        self.windows = windows_of(source.prediction, self.rows, settings)
        self.curve = curve or curve_of(source.fitted, settings)
        self.damage = damage_from(settings, self.curve.threshold, self.curve.start)
        first_month = quietest_month(source.fitted, settings.below)
        self.years = Years.of(source.prediction.index, self.windows.timeline.step, self.windows.counted, first_month)
        self.factor = self.windows.factor * source.scale  # from a rolled window to the hazard
        self._rule = self.windows.rule(settings, self.curve.event_level, self.curve.threshold, self.factor)

    def roll(self, values: Array) -> Array:
        """Turn simulated values (rows, series) into their windows, in place."""
        if self.windows.length > 1:
            roll(values, self.windows.length, self.windows.largest)
        return values

    def charge(self, windows: Array, series: Array) -> Charges:
        """For rolled windows, whose first columns are the numbered series."""
        charges = charge_events(windows, series.astype(np.int64), self._rule, self.damage, self.years.lending)
        for by_year in (charges.annual, charges.yearly, charges.events):
            by_year *= self.years.stretch
        return charges

    def history(self, values: Array) -> History:
        """One series, (rows,), in the record's unit."""
        hazard = self.windows.hazard(values)  # in double precision, so that a total equal to the threshold stays equal
        rule = self.windows.rule(self.settings, self.curve.event_level, self.curve.threshold, 1.0)
        column = hazard.astype(np.float32).reshape(-1, 1)
        charges = charge_events(column, np.zeros(1, np.int64), rule, self.damage, self.years.lending)
        by_row = charges.by_row
        charged = ~np.isnan(by_row)
        by_year = np.bincount(self.years.lending.year[charged], by_row[charged], minlength=len(self.years))
        return History(hazard, by_row, by_year[self.years.complete], float(charges.yearly[0]) * self.years.stretch)
