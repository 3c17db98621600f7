"""A degree-day snow store in five bands of equal area, which turns precipitation into rain plus melt."""

from math import inf

from raingate.experts.parameters import Parameter
from raingate.numerics.arrays import Array
from raingate.numerics.lanes import scratch
from raingate.numerics.program import Common, Stage, Varied

PARAMETERS = (
    Parameter("t_snow", "°C", "Temperature at which half of precipitation is snow", "normal(0.5, 1.5)", (-inf, inf)),
    Parameter("t_melt", "°C", "Temperature above which snow melts", "normal(0.5, 1.5)", (-inf, inf)),
    Parameter("melt_rate", "mm/°C/day", "Melt per degree above t_melt", "lognormal(3, 0.5)"),
    Parameter("t_spread", "°C", "How much colder the highest band is than the mean", "uniform(0, 8)"),
)
EQUATIONS = (
    "five bands of equal area have temperatures from T − t_spread to T + t_spread",
    "precipitation turns from snow to rain between t_snow − 2 and t_snow + 2 °C",
    "melt = min(snowpack, melt_rate × max(T − t_melt, 0))",
)
BANDS = 5
SNOWY_SHARE = 0.05


def is_needed(precip: Array, temp: Array) -> bool:
    """True if more than 5% of the precipitation falls on freezing days."""
    return bool(precip[temp < 0].sum() > SNOWY_SHARE * precip.sum())


@Stage
def melt(p: Varied, precip: Varied, temp: Common, liquid: Varied) -> None:
    """Every flux is a rate in mm/day, and the pack is their sum over rows. So this holds at any time step."""
    t_snow, t_melt, melt_rate, t_spread = p
    pack = scratch(t_snow)
    for t in range(len(temp)):
        released = 0.0
        for band in range(BANDS):
            local = temp[t] + t_spread * (2.0 * band / (BANDS - 1) - 1.0)
            snowfall = precip[t] * min(max(0.5 + (t_snow - local) / 4.0, 0.0), 1.0)
            melted = min(pack[band] + snowfall, melt_rate * max(local - t_melt, 0.0))
            pack[band] += snowfall - melted
            released += melted - snowfall
        liquid[t] = max(precip[t] + released / BANDS, 0.0)
