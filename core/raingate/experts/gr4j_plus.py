"""Raingate's extension of GR4J: its fixed constants set free, with a canopy, deep groundwater and channel losses.

Each prior is centred near plain GR4J, so a record that needs no extension gets little of it.
"""

from raingate.experts import gr4j
from raingate.experts.expert import FRACTION, POSITIVE, Expert
from raingate.experts.gr4j import drained, route
from raingate.experts.parameters import Parameter
from raingate.experts.unit_hydrographs import delay, unit_hydrographs
from raingate.numerics.lanes import largest, scratch, where
from raingate.numerics.program import Common, Varied

PARAMETERS = (
    *gr4j.PARAMETERS,
    Parameter("rain_factor", "", "Correction to the catchment's rain", "lognormal(1, 0.15)"),
    Parameter("pet_factor", "", "Correction to the PET", "lognormal(1, 0.3)"),
    Parameter("canopy", "mm", "Capacity of the interception store", "lognormal(1.5, 1.2)"),
    Parameter("sealed", "", "Share of the catchment that sheds all its rain", "loguniform(0.0003, 0.1)", FRACTION),
    Parameter("runoff_power", "", "How sharply runoff rises as the soil fills", "lognormal(2.5, 0.5)"),
    Parameter("drying_power", "", "How long evaporation holds up as the soil dries", "lognormal(2, 0.6)"),
    Parameter("percolation", "", "How readily the soil drains", "lognormal(0.4, 0.5)"),
    Parameter("direct", "", "Share of quick water that bypasses the routing store", "uniform(0, 0.6)", FRACTION),
    Parameter("deep", "", "Share of effective rain that goes to deep groundwater", "uniform(0, 0.7)", FRACTION),
    Parameter("deep_days", "days", "Mean stay in deep groundwater", "loguniform(10, 1000)", (1.0, POSITIVE[1])),
    Parameter("channel_loss", "", "Share of the PET taken from the river itself", "loguniform(1e-05, 0.1)"),
)


def simulate(p: Varied, rain: Varied, pet: Common, flow: Varied, soil: Varied, routing: Varied, step: float) -> None:
    x1, x2, x3, x4 = p[0], p[1], p[2], p[3]
    rain_factor, pet_factor = p[4], p[5]
    canopy, sealed, runoff_power, drying_power = p[6], p[7], p[8], p[9]
    percolation = p[10]
    direct_share, deep_share, deep_days, channel_loss = p[11], p[12], p[13], p[14]

    # Canopy and soil. Until the routing below, `flow` holds the effective rain in mm.
    filled = 0.3
    intercepted = 0.0
    for t in range(len(pet)):
        water = intercepted + rain_factor * step * rain[t] - pet_factor * step * pet[t]
        intercepted = min(max(water, 0.0), canopy)
        net = (water - intercepted) / x1  # negative under net evaporation
        before = filled
        runoff = 0.0
        if largest(abs(net)) > 0.0:  # on a dry night there is nothing to work out
            wet = net > 0.0
            midway = min(max(filled + 0.5 * net * (1.0 - filled * filled), 1e-6), 1.0 - 1e-6)
            refused = where(wet, midway, 1.0 - midway) ** where(wet, runoff_power, drying_power)
            before = min(max(filled + net * (1.0 - refused) * where(wet, 1.0 - sealed, 1.0), 0.0), 1.0)
            runoff = where(wet, max(net - (before - filled), 0.0), 0.0)
        filled = drained(before, percolation, step)
        flow[t] = (runoff + before - filled) * x1
        soil[t] = filled * x1 + intercepted

    # Deep groundwater is too slow to fill in a warm-up, so it starts in balance with the first year.
    deep = 0.0
    year = min(int(365 / step + 0.5), len(pet))
    for t in range(year):
        deep += flow[t] * deep_share * deep_days / (year * step)

    paths = unit_hydrographs(x4, direct_share, step, (scratch(x4), scratch(x4), scratch(x4), scratch(x4)))
    filled = 0.5
    in_transit = 0.0
    for t in range(len(pet)):
        quick = (1.0 - deep_share) * flow[t]
        deep += deep_share * flow[t]
        baseflow = deep * (step / deep_days)
        deep -= baseflow
        to_store, to_river = delay(paths, quick)
        in_transit += quick - to_store - to_river
        filled, routed = route(filled, to_store, to_river, x2, x3, step)
        flow[t] = max((routed + baseflow) / step - channel_loss * pet[t], 0.0)
        routing[t] = filled * x3 + in_transit + deep


GR4J_PLUS = Expert(
    "gr4j-plus",
    "GR4J-plus",
    PARAMETERS,
    simulate,
    "GR4J with its fixed constants set free, and with a canopy, deep groundwater and channel losses.",
    (
        "net = rain_factor × rain − pet_factor × PET, after filling or emptying the canopy",
        "net rain fills the soil S at (1 − sealed) × (1 − (S/x1)^runoff_power)",
        "net PET empties it at 1 − (1 − S/x1)^drying_power",
        "both rates are taken at the middle of the step, and percolation = S × [1 − (1 + (percolation × S/x1)⁴)^−¼]",
        "deep × effective rain drains over deep_days, and the rest is routed as in GR4J",
        "flow = max(routed + deep baseflow − channel_loss × PET, 0)",
    ),
)
