"""Nanoseconds per model-day on one core: the batched kernels against scalar numba, and against hydrogr."""

from collections.abc import Iterator

import numba
import numpy as np
from catchment_records import PLAIN, RIVERS, eleven_years
from hydrogr._hydrogr import gr4j
from measure import best_seconds, print_table
from scalar_posterior import ScalarPosterior

from raingate import CatchmentSettings
from raingate.catchment import error_kernels, error_models
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.experts.table import EXPERTS
from raingate.numerics.jit import FLAGS
from raingate.numerics.program import Program
from raingate.numerics.series import broadcast, common, varied_stack
from raingate.numerics.threads import limit_threads

BATCH = 128


def prepared(river: str, **options: object) -> tuple[CatchmentModel, np.ndarray]:
    model = CatchmentModel(eleven_years(river), CatchmentSettings(**PLAIN | options))
    return model, 0.5 * np.random.default_rng(0).standard_normal((BATCH, len(model.free)))


def timed(model: CatchmentModel, batched, scalar) -> list[float]:
    ours, theirs = (1e9 * best_seconds(work, 9) / BATCH / model.periods.rows for work in (batched, scalar))
    return [ours, theirs, theirs / ours]


def posterior(river: str, experts: str) -> list[object]:
    model, points = prepared(river, experts=experts)
    target, scalar = Likelihood(model).target(), ScalarPosterior(model)
    values = target.values(points).copy(order="C")
    np.testing.assert_allclose(target.log_likelihood(points), [scalar.log_likelihood(row) for row in values], rtol=1e-6)
    return [
        experts,
        river,
        *timed(model, lambda: target.log_likelihood(points), lambda: list(map(scalar.log_likelihood, values))),
    ]


def expert_rows(name: str) -> Iterator[list[object]]:
    (model, points), expert, program = prepared(RIVERS[0], experts=name), EXPERTS[name], Program()
    values, rain, pet = model.prior.values(points), np.array(model.forcing.precip), np.array(model.forcing.pet)
    p = program.parameters(range(len(expert.parameters)), expert.constants)
    program.add(expert.stage, p, broadcast(rain), common(pet), *varied_stack(3, len(rain)), 1.0)
    twin, outputs = numba.njit(expert.simulate, **FLAGS), np.zeros((3, len(rain)))
    rows = [np.append(row[: len(expert.parameters)], expert.constants) for row in values]
    yield [
        name,
        *timed(model, lambda: program.run(values), lambda: [twin(row, rain, pet, *outputs, 1.0) for row in rows]),
    ]
    if name == "gr4j":

        def peer() -> None:  # its Rust core, without the pandas wrapper
            for row in values:
                gr4j(list(row[:4]), rain, pet, np.array([0.3 * row[0], 0.5 * row[2]]), np.zeros(20), np.zeros(40))

        yield ["gr4j, against hydrogr", *timed(model, lambda: program.run(values), peer)]


def likelihood_row(name: str) -> list[object]:
    """The twin is the same two kernels, compiled for floats. Both sides also run a simplified AWBM."""
    model, points = prepared(RIVERS[0], experts="simple-awbm", likelihood=name)
    likelihood, values = Likelihood(model), model.prior.values(points)
    likelihood(values[:1])
    scorer = likelihood._idle.get_nowait()
    p = scorer.error_parameters[0][:, 0].copy()
    observed = scorer.readings.copy(), scorer.transformed_flow.copy(), scorer.log_flow.copy()
    functions = EXPERTS["simple-awbm"].simulate, error_kernels.locate.function, error_kernels.log_density.function
    simulate, locate, log_density = (numba.njit(function, **FLAGS) for function in functions)
    rain = np.array(model.forcing.precip)
    pet = np.array(model.forcing.pet)
    flow, log_scale, spare = np.zeros((3, len(rain)))
    form = scorer.form._replace(transform=int(scorer.form.transform), law=int(scorer.form.law))

    def twin() -> None:
        for row in values:
            simulate(row[:3], rain, pet, flow, spare, spare, 1.0)
            locate(p, form, flow, spare, spare, flow, log_scale)
            log_density(p, form, *observed, flow, log_scale, flow, spare)
            flow.sum()

    return [name, *timed(model, lambda: likelihood(values), twin)]


if __name__ == "__main__":
    TIMES = ["Raingate, ns", "scalar, ns", "ratio"]
    with limit_threads(1):
        rows = (posterior(river, experts) for experts in ("awbm", "simple-awbm,simple-awbm") for river in RIVERS)
        print_table("Log posterior, Box-Cox errors", ["experts", "river", *TIMES], rows)
        print_table("Experts", ["expert", *TIMES], (row for name in EXPERTS for row in expert_rows(name)))
        print_table("Likelihoods", ["likelihood", *TIMES], map(likelihood_row, error_models.ERROR_MODELS))
