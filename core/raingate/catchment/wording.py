"""A catchment run in plain words."""

from raingate.catchment.ensemble import MEMBERS
from raingate.catchment.model import CatchmentModel
from raingate.catchment.predictors import describe
from raingate.catchment.sampling_record import Sampling
from raingate.data.durations import DAY, step_name
from raingate.data.periods import row_label


def departures(model: CatchmentModel) -> list[str]:
    return [f"{p.name} fixed at {p.prior}" if p.prior.fixed else f"{p.name} ~ {p.prior}" for p in model.changed]


def methods(model: CatchmentModel, sampling: Sampling, chains: int, draws: int) -> list[str]:
    settings = model.settings
    index = model.forcing.index
    sentences = [f"Runoff model: {' and '.join(expert.title for expert in model.experts)}."]
    if model.step < 1:
        sentences.append(f"The time step is {step_name(model.step * DAY)}. Rates are still given in mm/day.")
    if model.fingerprints:
        prints = ", ".join(f"{name} ({fingerprint})" for name, fingerprint in model.fingerprints.items())
        sentences.append(f"The user's own code, with its fingerprint: {prints}.")
    if settings.snow:
        sentences.append("A degree-day snow store comes first.")
    if len(model.experts) > 1:
        seen = "; ".join(describe(term) for term in model.terms) or "a constant"
        sentences.append(
            f"A {'two-level ' * settings.hierarchy}gate chooses between the experts at each time step, from: {seen}."
        )
    offset = f" The offset is {model.offset:g} mm/day." if "offset" in "".join(model.errors.equations) else ""
    sentences.append(f"Errors: {model.errors.title}. {model.errors.description}{offset} Zero flow is censored.")
    sentences.append(
        {
            "scaled": f"Errors persist, so each row was counted as {sampling.weight:g} of an independent one.",
            "none": "The fit treated errors as independent from row to row.",
            "ar1": "The fit treated errors as a first-order autoregression.",
        }[settings.autocorrelation]
    )
    if model.has_rain_error:
        sentences.append("Each storm's rain carries a random multiplier.")
    if changed := departures(model):
        sentences.append(f"Changed from the default priors: {'; '.join(changed)}.")
    first, last = row_label(index, model.periods.fit_start), row_label(index, model.periods.test_start - 1)
    held_out = (
        "Nothing was held out." if settings.test_from == "none" else f"Days from {settings.test_from} were held out."
    )
    sentences.append(f"It was fitted from {first} to {last}, after {settings.warm_up} days of warm-up. {held_out}")
    sentences.append(
        f"The posterior was sampled by {chains} Markov chains ({settings.sampler} sampler), started from "
        f"{sampling.populations} independent tempered populations, with {sampling.evaluations:,} model runs."
    )
    members = min(MEMBERS, draws)
    own = " Each has its own second stage, drawn with its uncertainty." * model.two_stage
    sentences.append(f"Predictions pool {members} draws, chosen to match the whole posterior's predictions.{own}")
    return sentences
