"""A first hazard and an example loss that suit a run, for someone who has not yet chosen their own."""

from typing import Any

import numpy as np

from raingate.prediction.timeline import Timeline
from raingate.risk.sources import is_rain
from raingate.runs.run import Run

_EXAMPLE_LOSS = 10_000.0


def suggested_options(run: Run) -> dict[str, Any]:
    """Options for `loss`: three days' total of rain, a day's peak of sub-daily flow, or else one day's mean."""
    prediction = run.prediction
    step = Timeline.of(prediction.index).step
    rain = not prediction.is_flow and is_rain(prediction)
    window = max(round((3 if rain else 1) / step), 1) * step
    spread = float(np.nanstd(prediction.observed)) * (window / step if rain else 1)
    rate = float(f"{_EXAMPLE_LOSS / (spread or 1):.1g}")
    statistic = "total" if rain else "max" if prediction.is_flow and step < 1 else "mean"
    return {"window": round(window, 6), "statistic": statistic, "fixed": _EXAMPLE_LOSS, "rate": rate}
