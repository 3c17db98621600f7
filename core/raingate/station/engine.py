"""A station fit, a small step at a time: train every form's restarts, stack them, and perhaps sample."""

from dataclasses import dataclass, replace

import numpy as np

from raingate.data.record import Record
from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map, thread_count
from raingate.runs.engine import Engine, Snapshot
from raingate.sampling.state import is_packed, pack, unpack
from raingate.station.agreement import MOST_DISAGREEMENT, disagreement
from raingate.station.model import Committee, Model
from raingate.station.posterior import TUNING_DRAWS, Walk, WeightChains
from raingate.station.problem import Problem
from raingate.station.restarts import Restarts, State
from raingate.station.run import StationRun
from raingate.station.settings import StationSettings
from raingate.station.stack import finish

_STEP_WORK = 1e9  # rows × weights × gradients: about a tenth of a second


@dataclass(frozen=True, kw_only=True)
class StationSnapshot(Snapshot):
    histories: dict[str, Array]  # by likelihood, (rounds, 2, restarts): training NLPD, and surviving weights
    traces: dict[str, Array]  # by likelihood, once sampling: (chains, iterations, `posterior.TRACES`)
    kept_rounds: dict[str, Array]  # by likelihood: see `Restarts.kept_rounds`
    weighed: bool  # whether the model's shares are final; until then they are equal
    model: Model | None  # the networks as they stand, once each has had a round


class StationEngine(Engine):
    settings: StationSettings

    def __init__(self, record: Record, settings: StationSettings) -> None:
        self._problem = Problem.of(record, settings)
        self.record = record
        self.settings = self._problem.settings
        self._trainings = [Restarts(self._problem, form) for form in self._problem.forms]
        self._chains: dict[str, WeightChains] = {}
        self._finished: list[Committee] | None = None  # once training is over

    def step(self) -> bool:
        if training := self._unfinished():
            restarts = min(training, key=lambda restarts: len(restarts.state.history))
            count = int(_STEP_WORK / (restarts.rows.count * restarts.shape.size * restarts.iterations))
            parallel_map(restarts.train, np.flatnonzero(restarts.state.pending)[: max(count, 1) * thread_count()])
            if restarts.done:
                restarts.close_round()
        elif waiting := self._unsampled():
            self._chains[waiting[0].form.name] = WeightChains(waiting[0], self.settings.seed)
        elif sampling := self._sampling():
            chains = min(sampling, key=lambda chains: chains.progress)
            chains.advance(int(np.clip(_STEP_WORK / 100 / chains.restarts.rows.count / len(chains.centre), 1, 20)))
        return bool(self._unfinished() or self._unsampled() or self._sampling())

    def _unfinished(self) -> list[Restarts]:
        return [restarts for restarts in self._trainings if not restarts.done]

    def _unsampled(self) -> list[Restarts]:
        if self.settings.uncertainty != "mcmc":
            return []
        pairs = zip(self._trainings, self._committees(), strict=True)
        return [e for e, committee in pairs if committee.share and e.form.name not in self._chains]

    def _sampling(self) -> list[WeightChains]:
        return [chains for chains in self._chains.values() if chains.progress < 1]

    def _committees(self) -> list[Committee]:
        """Of the networks kept so far, with their tails and shares."""
        committees = self._finished or finish(self._trainings)
        self._finished = None if self._unfinished() else committees
        return committees

    def _model(self, live: bool) -> Model | None:
        if not all(len(restarts.state.history) for restarts in self._trainings):
            return None
        if live and self._unfinished():
            committees = [
                replace(e.committee(latest=not e.done), share=1 / len(self._trainings)) for e in self._trainings
            ]
        else:
            committees = list(self._committees())
        for number, (restarts, committee) in enumerate(zip(self._trainings, committees, strict=True)):
            if chains := self._chains.get(restarts.form.name):
                committee = replace(committee, weights=chains.committee().weights)
            committees[number] = replace(committee, limits=None if live else committee.find_limits(restarts.rows))
        return Model(self._problem.features, self._problem.scalings, tuple(committees))

    def snapshot(self) -> StationSnapshot:
        model = self._model(live=True)
        count = len(self._trainings) * (self.settings.restarts or 1)
        phase = "Training"
        progress = float(np.mean([restarts.progress for restarts in self._trainings]))
        message = f"Training and pruning {count} networks on {len(self._problem.values):,} rows."
        if model is None:
            message = "Starting the networks. The first fit after installing also compiles them, for a few seconds."
        elif self._chains:
            phase = "Sampling"
            progress = float(np.mean([chains.progress for chains in self._chains.values()]))
            message = "Sampling the weights that survived pruning."
        return StationSnapshot(
            phase=phase,
            progress=progress,
            message=message,
            histories={restarts.form.name: restarts.state.history for restarts in self._trainings},
            traces={name: chains.state.traces for name, chains in self._chains.items()},
            kept_rounds={restarts.form.name: restarts.kept_rounds for restarts in self._trainings},
            weighed=not self._unfinished(),
            model=model,
        )

    def result(self) -> StationRun | None:
        if (model := self._model(live=False)) is None:
            return None
        traces = {name: chains.state.traces[:, TUNING_DRAWS:] for name, chains in self._chains.items()}
        histories = {restarts.form.name: restarts.state.history for restarts in self._trainings}
        return StationRun(self.record, self.settings, model, self._outcome(), self._problem.notes, histories, traces)

    def _outcome(self) -> str:
        if self._unfinished() or self._unsampled() or self._sampling():
            return "stopped"
        committees = self._committees()
        if disagreement(self._trainings, committees) > MOST_DISAGREEMENT:
            return "divided"
        settled = all(e.settled for e, c in zip(self._trainings, committees, strict=True) if c.share)
        return "settled" if settled else "unsettled"

    def extend(self) -> None:
        for part in self._chains.values() or self._trainings:
            part.extend()
        self._finished = None

    def checkpoint(self) -> dict[str, Array]:
        states = {restarts.form.name: restarts.state for restarts in self._trainings}
        walks = {f"{form}-chains": chains.state for form, chains in self._chains.items()}
        return {key: array for name, state in (states | walks).items() for key, array in pack(name, state).items()}

    def restore(self, state: dict[str, Array]) -> None:
        for restarts in self._trainings:
            name = restarts.form.name
            restarts.state = unpack(name, State, state)
            if is_packed(f"{name}-chains", state):
                self._chains[name] = WeightChains(restarts, self.settings.seed)
                self._chains[name].state = unpack(f"{name}-chains", Walk, state)
