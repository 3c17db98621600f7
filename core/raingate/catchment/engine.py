"""A catchment fit, a step at a time."""

import numpy as np

from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.catchment.run import CatchmentRun
from raingate.catchment.sampling_record import Sampling
from raingate.catchment.scaling import Pilot
from raingate.catchment.settings import CatchmentSettings
from raingate.catchment.snapshot import CatchmentSnapshot
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.runs.engine import Engine
from raingate.sampling.sampler import Sampler
from raingate.sampling.state import pack_all, unpack_all
from raingate.sampling.tempering import Population


class CatchmentEngine(Engine):
    settings: CatchmentSettings

    def __init__(self, record: Record, settings: CatchmentSettings) -> None:
        self.model = CatchmentModel(record, settings)
        self.record = record
        self.settings = self.model.settings
        self._likelihood = Likelihood(self.model)
        self._pilot = Pilot(self._likelihood) if settings.autocorrelation == "scaled" else None
        self._begin(1.0)

    def step(self) -> bool:
        if not self._pilot:
            return self._sampler.step()
        self._pilot.step()
        if self._pilot.finished:
            self._begin(self._pilot.weight())
            self._pilot = None
        return True

    def snapshot(self) -> CatchmentSnapshot:
        sampler = self._sampler
        return CatchmentSnapshot.of(self.model, sampler, self._weight, self._pilot.populations if self._pilot else None)

    def result(self) -> CatchmentRun | None:
        sampler = self._sampler
        if not sampler.chains or not sampler.chains.sweeps:
            return None
        sampling = Sampling(
            weight=self._weight,
            evaluations=sampler.evaluations,
            populations=len(sampler.populations),
            agreeing=sampler.agreeing,
            acceptance=tuple(sampler.chains.acceptance.tolist()),
            stride=sampler.chains.stride,
            stopped=not sampler.plan.finished,
        )
        log_likelihood = sampler.chains.kept[:, :, -1].T / self._weight
        return CatchmentRun(self.model, sampler.draws(), log_likelihood, sampler.mixing(), sampler.evidence(), sampling)

    def extend(self) -> None:
        self._sampler.extend()

    def checkpoint(self) -> dict[str, Array]:
        if self._pilot:
            return pack_all("pilot", self._pilot.populations) | {"code": self._code()}
        return self._sampler.checkpoint() | {"weight": np.array(self._weight), "code": self._code()}

    def restore(self, state: dict[str, Array]) -> None:
        if not np.array_equal(state.get("code", self._code()), self._code()):
            raise InputError("This checkpoint was made with other code for one of its experts.")
        if self._pilot and "weight" not in state:
            self._pilot.populations = unpack_all("pilot", Population, state)
        else:
            self._pilot = None
            self._begin(float(state["weight"]))
            self._sampler.restore(state)

    def _code(self) -> Array:
        """The experts' fingerprints, as numbers."""
        return np.array([int(expert.fingerprint or "0", 16) for expert in self.model.experts], np.uint64)

    def _begin(self, weight: float) -> None:
        self._weight = weight
        settings = self.settings
        self._sampler = Sampler(self._likelihood.target(weight), settings.seed, settings.budget, settings.sampler)
