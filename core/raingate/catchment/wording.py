"""A catchment run in plain words."""

from typing import TYPE_CHECKING

from raingate.catchment.ensemble import MEMBERS
from raingate.catchment.predictors import describe
from raingate.data.periods import row_label
from raingate.runs.posterior import sampling_verdict

if TYPE_CHECKING:
    from raingate.catchment.run import CatchmentRun


def verdict(run: "CatchmentRun") -> str:
    names = [parameter.name for parameter in run.model.free]
    return sampling_verdict(run.mixing, names, run.sampling.agreeing, run.sampling.stopped)


def departures(run: "CatchmentRun") -> list[str]:
    return [f"{u.name} fixed at {u.prior}" if u.prior.fixed else f"{u.name} ~ {u.prior}" for u in run.model.changed]


def methods(run: "CatchmentRun") -> list[str]:
    model, settings, index = run.model, run.settings, run.model.forcing.index
    sentences = [f"Runoff model: {' and '.join(expert.title for expert in model.experts)}."]
    if settings.snow:
        sentences.append("A degree-day snow store comes first.")
    if len(model.experts) > 1:
        seen = "; ".join(describe(term) for term in model.terms) or "a constant"
        sentences.append(
            f"A {'two-level ' * settings.hierarchy}gate chooses between the experts each day, from: {seen}."
        )
    offset = f" The offset is {model.offset:g} mm/day." if "offset" in "".join(model.errors.equations) else ""
    sentences.append(f"Errors: {model.errors.title}. {model.errors.description}{offset} Zero flow is censored.")
    sentences.append(
        {
            "scaled": f"Errors persist, so each day was counted as {run.sampling.weight:g} of an independent one.",
            "none": "The fit treated errors as independent from day to day.",
            "ar1": "The fit treated errors as a first-order autoregression.",
        }[settings.autocorrelation]
    )
    if model.has_rain_error:
        sentences.append("Each storm's rain carries a random multiplier.")
    if changed := departures(run):
        sentences.append(f"Changed from the default priors: {'; '.join(changed)}.")
    first, last = row_label(index, model.periods.fit_start), row_label(index, model.periods.test_start - 1)
    held_out = (
        "Nothing was held out." if settings.test_from == "none" else f"Days from {settings.test_from} were held out."
    )
    sentences.append(f"It was fitted from {first} to {last}, after {settings.warm_up} days of warm-up. {held_out}")
    sentences.append(
        f"The posterior was sampled by {run.draws.shape[0]} Markov chains ({settings.sampler} sampler), started from "
        f"{run.sampling.populations} independent tempered populations, with {run.sampling.evaluations:,} model runs."
    )
    members = min(MEMBERS, len(run.posterior))
    own = " Each has its own second stage, drawn with its uncertainty." * model.two_stage
    sentences.append(f"Predictions pool {members} draws, chosen to match the whole posterior's predictions.{own}")
    return sentences
