"""Raingate's extension of GR4J: its fixed constants set free, with a canopy, deep groundwater and channel losses.

Each prior is centred near plain GR4J, so a record that needs no extension gets little of it.
"""

from raingate.experts import gr4j
from raingate.experts.expert import FRACTION, POSITIVE, Expert
from raingate.experts.gr4j import drained, pass_through, route, unit_hydrographs
from raingate.experts.parameters import Parameter
from raingate.numerics.lanes import scratch, where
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
    x1, x2, x3, x4, rain_factor, pet_factor, canopy, sealed = p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]
    runoff_power, drying_power, percolation, direct_share = p[8], p[9], p[10], p[11]
    deep_share, deep_days, channel_loss = p[12], p[13], p[14]

    # Canopy and soil. Until the routing below, `flow` holds the effective rain.
    filled, intercepted = 0.3, 0.0
    for day in range(len(pet)):
        water = intercepted + rain_factor * rain[day] - pet_factor * pet[day]
        intercepted = min(max(water, 0.0), canopy)
        net = (water - intercepted) / x1  # negative on a day of net evaporation
        wet = net > 0.0
        midday = min(max(filled + 0.5 * net * (1.0 - filled * filled), 1e-6), 1.0 - 1e-6)
        refused = where(wet, midday, 1.0 - midday) ** where(wet, runoff_power, drying_power)
        before = min(max(filled + net * (1.0 - refused) * where(wet, 1.0 - sealed, 1.0), 0.0), 1.0)
        runoff = where(wet, max(net - (before - filled), 0.0), 0.0)
        filled = drained(before, percolation)
        flow[day] = (runoff + before - filled) * x1
        soil[day] = filled * x1 + intercepted

    # Deep groundwater is too slow to fill in a warm-up, so it starts in balance with the first year.
    deep, year = 0.0, min(365, len(pet))
    for day in range(year):
        deep += flow[day] * deep_share * deep_days / year

    slow, direct, slow_pending, direct_pending = scratch(x4), scratch(x4), scratch(x4), scratch(x4)
    slow_days, direct_days = unit_hydrographs(x4, direct_share, slow, direct)
    filled, in_transit = 0.5, 0.0
    for day in range(len(pet)):
        quick = (1.0 - deep_share) * flow[day]
        deep += deep_share * flow[day]
        baseflow = deep / deep_days
        deep -= baseflow
        to_store = pass_through(slow_pending, slow, slow_days, quick)
        to_river = pass_through(direct_pending, direct, direct_days, quick)
        in_transit += quick - to_store - to_river
        filled, routed = route(filled, to_store, to_river, x2, x3)
        flow[day] = max(routed + baseflow - channel_loss * pet[day], 0.0)
        routing[day] = filled * x3 + in_transit + deep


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
        "deep × effective rain drains over deep_days, and the rest is routed as in GR4J",
        "flow = max(routed + deep baseflow − channel_loss × PET, 0)",
    ),
)
