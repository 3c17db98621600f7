"""A scenario beside its baseline."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from raingate.numerics import Array
from raingate.prediction import NO_BASELINE, Outlook, Pairing, Prediction, Scenario, change_text
from raingate.runs import Run
from raingate_dashboard.plots.bands import quantiles
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.ui import text

_FLOWS = {"High flow (median's top 1%)": 0.99, "Low flow (median's bottom 10%)": 0.1}


def _quantile(prediction: Prediction, weights: Array, share: float) -> float:
    medians = quantiles(prediction)["q50"][weights > 0]
    return float(np.quantile(medians, share, weights=weights[weights > 0], method="inverted_cdf"))


@dataclass(frozen=True)
class OutlookSummary:
    outlook: Outlook
    baseline: Prediction | None  # if there is a change to state
    pairing: Pairing
    extreme: float  # the fitted record's 99th percentile
    basis: str  # what the tiles compare with
    notes: list[str]

    @classmethod
    def of(cls, run: Run, scenario: Scenario) -> Self:
        outlook = scenario.outlook(run)
        baseline = outlook.baseline if outlook.change and scenario else None
        pairing = Pairing.of(outlook.prediction, outlook.prediction if baseline is None else baseline)
        assert pairing is not None  # a run refuses weather that leaves nothing to predict
        for prediction in filter(None, (outlook.prediction, baseline)):
            quantiles(prediction)
        basis = f"Changes are measured against {outlook.baseline_name}." if outlook.change else NO_BASELINE
        notes = [*scenario.record.notes, *run.notes_on(scenario)] if scenario.record else []
        return cls(outlook, baseline, pairing, float(np.nanquantile(run.prediction.observed, 0.99)), basis, notes)

    def tiles(self, unit: Unit) -> list[text.Tile]:
        def amount(value: float) -> str:
            return f"{text.number(value * unit.factor)} {unit.name}".strip()

        after = self.outlook.prediction
        before = self.baseline
        change = self.outlook.change
        hint = f"{change} against {amount(change.before)}" if change and before else ""
        mean = amount(float(np.nansum(after.mean() * self.pairing.after)))
        if not after.is_flow:
            chance = np.nansum(after.exceedance(self.extreme) * self.pairing.after)
            usual = f"against {np.nansum(before.exceedance(self.extreme) * self.pairing.before):.2%}" if before else ""
            return [
                text.Tile("Mean", mean, hint),
                text.Tile(f"Chance above {amount(self.extreme)}", f"{chance:.2%}", usual),
            ]
        tiles = [text.Tile("Mean flow", mean, hint)]
        for name, share in _FLOWS.items():
            new = _quantile(after, self.pairing.after, share)
            old = _quantile(before, self.pairing.before, share) if before else 0.0
            tiles.append(
                text.Tile(name, amount(new), f"{change_text(new / old - 1)} against {amount(old)}" if old else "")
            )
        return tiles
