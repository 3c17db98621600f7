"""A station fit, a small step at a time: train every form's restarts, stack them, and perhaps sample."""

from dataclasses import dataclass, replace

import numpy as np

from raingate.data.record import Record
from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map, thread_count
from raingate.runs.engine import Engine, Snapshot
from raingate.station.agreement import MOST_DISAGREEMENT, disagreement
from raingate.station.ensemble import Ensemble, State
from raingate.station.model import Committee, Model
from raingate.station.posterior import TUNING_DRAWS, Chains
from raingate.station.problem import Problem
from raingate.station.run import StationRun
from raingate.station.settings import StationSettings
from raingate.station.stack import finish

_STEP_WORK = 1e9  # rows × weights × gradients: about a tenth of a second


@dataclass(frozen=True, kw_only=True)
class StationSnapshot(Snapshot):
    histories: dict[str, Array]  # by likelihood, (rounds, 2, restarts): training NLPD, and surviving weights
    traces: dict[str, Array]  # by likelihood, once sampling: (chains, iterations, `posterior.TRACES`)
    weighed: bool  # whether the model's shares are final; until then they are equal
    model: Model | None  # the networks as they stand, once each has had a round


class StationEngine(Engine):
    settings: StationSettings

    def __init__(self, record: Record, settings: StationSettings) -> None:
        self._problem = Problem.of(record, settings)
        self.record, self.settings = record, self._problem.settings
        self._ensembles = [Ensemble(self._problem, form) for form in self._problem.forms]
        self._chains: dict[str, Chains] = {}
        self._finished: list[Committee] | None = None  # once training is over

    def step(self) -> bool:
        if training := self._training():
            ensemble = min(training, key=lambda ensemble: len(ensemble.state.history))
            count = int(_STEP_WORK / (ensemble.rows.count * ensemble.shape.size * ensemble.iterations))
            parallel_map(ensemble.train, np.flatnonzero(ensemble.state.pending)[: max(count, 1) * thread_count()])
            if ensemble.done:
                ensemble.close_round()
        elif waiting := self._unsampled():
            self._chains[waiting[0].form.name] = Chains(waiting[0], self.settings.seed)
        elif sampling := self._sampling():
            chains = min(sampling, key=lambda chains: chains.progress)
            chains.advance(int(np.clip(_STEP_WORK / 100 / chains.ensemble.rows.count / len(chains.centre), 1, 20)))
        return bool(self._training() or self._unsampled() or self._sampling())

    def _training(self) -> list[Ensemble]:
        return [ensemble for ensemble in self._ensembles if not ensemble.done]

    def _unsampled(self) -> list[Ensemble]:
        if self.settings.uncertainty != "mcmc":
            return []
        pairs = zip(self._ensembles, self._committees(), strict=True)
        return [e for e, committee in pairs if committee.share and e.form.name not in self._chains]

    def _sampling(self) -> list[Chains]:
        return [chains for chains in self._chains.values() if chains.progress < 1]

    def _committees(self) -> list[Committee]:
        """Of the networks kept so far, with their tails and shares."""
        committees = self._finished or finish(self._ensembles)
        self._finished = None if self._training() else committees
        return committees

    def _model(self, live: bool) -> Model | None:
        if not all(len(ensemble.state.history) for ensemble in self._ensembles):
            return None
        if live and self._training():
            committees = [
                replace(e.committee(latest=not e.done), share=1 / len(self._ensembles)) for e in self._ensembles
            ]
        else:
            committees = list(self._committees())
        for number, (ensemble, committee) in enumerate(zip(self._ensembles, committees, strict=True)):
            if chains := self._chains.get(ensemble.form.name):
                committee = replace(committee, weights=chains.committee().weights)
            committees[number] = replace(committee, limits=None if live else committee.find_limits(ensemble.rows))
        return Model(self._problem.features, self._problem.scalings, tuple(committees))

    def snapshot(self) -> StationSnapshot:
        model, count = self._model(live=True), len(self._ensembles) * (self.settings.restarts or 1)
        phase, progress = "Training", float(np.mean([ensemble.progress for ensemble in self._ensembles]))
        message = f"Training and pruning {count} networks on {len(self._problem.values):,} rows."
        if model is None:
            message = "Starting the networks. The first fit after installing also compiles them, for a few seconds."
        elif self._chains:
            phase, progress = "Sampling", float(np.mean([chains.progress for chains in self._chains.values()]))
            message = "Sampling the weights that survived pruning."
        return StationSnapshot(
            phase=phase,
            progress=progress,
            message=message,
            histories={ensemble.form.name: ensemble.state.history for ensemble in self._ensembles},
            traces={name: chains.state["traces"] for name, chains in self._chains.items()},
            weighed=not self._training(),
            model=model,
        )

    def result(self) -> StationRun | None:
        if (model := self._model(live=False)) is None:
            return None
        traces = {name: chains.state["traces"][:, TUNING_DRAWS:] for name, chains in self._chains.items()}
        histories = {ensemble.form.name: ensemble.state.history for ensemble in self._ensembles}
        return StationRun(self.record, self.settings, model, self._outcome(), self._problem.notes, histories, traces)

    def _outcome(self) -> str:
        if self._training() or self._unsampled() or self._sampling():
            return "stopped"
        committees = self._committees()
        if disagreement(self._ensembles, committees) > MOST_DISAGREEMENT:
            return "divided"
        settled = all(e.settled for e, c in zip(self._ensembles, committees, strict=True) if c.share)
        return "settled" if settled else "unsettled"

    def extend(self) -> None:
        for part in self._chains.values() or self._ensembles:
            part.extend()
        self._finished = None

    def checkpoint(self) -> dict[str, Array]:
        state = {f"{e.form.name}.{name}": array for e in self._ensembles for name, array in e.arrays().items()}
        for form, chains in self._chains.items():
            state |= {f"{form}-chains.{name}": array.copy() for name, array in chains.state.items()}
        return state

    def restore(self, state: dict[str, Array]) -> None:
        def part(owner: str) -> dict[str, Array]:
            return {key.split(".")[1]: np.array(array) for key, array in state.items() if key.split(".")[0] == owner}

        for ensemble in self._ensembles:
            name = ensemble.form.name
            ensemble.state = State(**part(name))
            if sampled := part(f"{name}-chains"):
                self._chains[name] = Chains(ensemble, self.settings.seed)
                self._chains[name].state = sampled
