"""Turn series of rain into series of flow, each with its own parameters and errors."""

from math import exp
from typing import NamedTuple

import numpy as np

from raingate.catchment.error_kernels import EXPONENT
from raingate.catchment.model import CatchmentModel, Inputs
from raingate.catchment.wiring import Wiring
from raingate.likelihoods.transformed import Transformed
from raingate.numerics import box_cox
from raingate.numerics.arrays import Array
from raingate.numerics.box_cox import Transform
from raingate.numerics.lanes import scratch, where
from raingate.numerics.program import Stage, Varied
from raingate.numerics.series import layer, varied
from raingate.numerics.special import normal_tail

_SCORES = np.linspace(-7, 7, 1401)


class _Form(NamedTuple):
    experts: int
    offset: float
    transform: Transform


@Stage
def _draw_flow(
    p: Varied, form: _Form, location: Varied, log_scale: Varied, logits: Varied, pick: Varied, noise: Varied
) -> None:
    """Choose each row's expert by the gate, and replace ``noise`` with the flow that it gives."""
    exponent = p[EXPONENT]
    experts = form.experts
    offset = form.offset
    transform = form.transform
    odds = scratch(exponent)  # cumulative
    for t in range(len(noise)):
        centre = location[t]
        log_spread = log_scale[t]
        if experts > 1:
            for k in range(experts):
                odds[k + 1] = odds[k] + exp(min(layer(logits, k)[t] - logits[t], 300.0))
            tail = normal_tail(pick[t])
            chosen = where(pick[t] < 0.0, tail, 1.0 - tail) * odds[experts]
            for k in range(1, experts):
                centre = where(chosen > odds[k], layer(location, k)[t], centre)
                log_spread = where(chosen > odds[k], layer(log_scale, k)[t], log_spread)
        noise[t] = max(box_cox.inverse(centre + exp(log_spread) * noise[t], exponent, offset, transform), 0.0)


class FlowGenerator:
    """It works on 16 series at a time. One thread uses it."""

    def __init__(self, model: CatchmentModel, inputs: Inputs) -> None:
        self.model = model
        self._wiring = wiring = Wiring(model, inputs, fitting=False)
        self._pick = varied(wiring.rows)
        self._noise = varied(wiring.rows)
        form = _Form(len(model.experts), model.offset, wiring.form.transform)
        series = wiring.location, wiring.log_scale, wiring.logits, self._pick, self._noise
        wiring.program.add(_draw_flow, wiring.error_parameters[0], form, *series)

    def flow(self, parameters: Array, rain: Array, scores: Array, picks: Array) -> Array:
        """Flow in mm/day, (rows, 16). The next call overwrites it.

        Args:
            parameters: 16 of an ensemble's rows.
            rain: In mm/day, (rows, 16).
            scores: The normal scores of the errors, (rows, 16).
            picks: The normal scores that choose among the experts, (rows, 16).
        """
        self._wiring.set_rain(rain)
        self._noise[:] = scores
        self._pick[:] = picks
        if "dof" in self.model.columns:
            for lane, dof in enumerate(parameters[:, self.model.columns["dof"]]):
                student = Transformed(np.zeros(1), np.ones(1), dof=dof).value(_SCORES)
                self._noise[:, lane] = np.interp(scores[:, lane], _SCORES, student)
        self._wiring.program.run(parameters)
        return self._noise
