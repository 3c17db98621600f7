"""Station options that would have no effect."""

from raingate.station.forms import LIKELIHOODS
from raingate.station.settings import StationSettings


def idle_options(settings: StationSettings) -> dict[str, str]:
    """The options whose values play no part in this model, each with what it needs."""
    single = settings.uncertainty == "none"
    named = LIKELIHOODS.get(str(settings.likelihood))
    fixed_components = bool(named.parts) if named else single  # a single network takes the simplest form
    idle = {}
    if fixed_components:
        idle["components"] = "a mixture likelihood"
    if single and settings.calibrate:
        idle["calibrate"] = "an uncertainty other than 'none'"
    if settings.predictors in ((), ("none",)):
        idle |= {name: "a predictor" for name in ("lags", "rolling") if getattr(settings, name)}
    return idle
