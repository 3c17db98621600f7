"""The Australian Water Balance Model with one to four soil stores, in eWater's order of operations."""

from raingate.experts.expert import FRACTION, Expert, kept_over
from raingate.experts.parameters import Parameter
from raingate.numerics.lanes import scratch
from raingate.numerics.program import Common, Varied

BFI = Parameter("bfi", "", "Share of the spill that becomes baseflow", "uniform(0, 1)", FRACTION)
K_BASE = Parameter("k_base", "", "Share of the baseflow store kept each day", "uniform(0.8, 1)", FRACTION)
K_SURF = Parameter("k_surf", "", "Share of the surface store kept each day", "uniform(0, 0.9)", FRACTION)
_CAPACITY_RANGES = {
    1: [(5, 1500)],
    2: [(1, 300), (20, 2000)],
    3: [(1, 200), (10, 600), (50, 2000)],
    4: [(1, 100), (5, 300), (20, 800), (50, 2000)],
}


def simulate(p: Varied, rain: Varied, pet: Common, flow: Varied, soil: Varied, routing: Varied, step: float) -> None:
    bfi = p[0]
    k_base = kept_over(step, p[1])
    k_surf = kept_over(step, p[2])
    stores = (len(p) - 2) // 2
    capacity, area, level = scratch(bfi), scratch(bfi), scratch(bfi)
    area[stores - 1] = 1.0
    for i in range(stores - 1):
        area[i] = p[3 + stores + i]
        area[stores - 1] -= area[i]
    for i in range(stores):  # capacities and levels are held as depths over the whole catchment
        capacity[i] = max(area[i], 0.0) * p[3 + i]

    base = surface = 0.0
    for t in range(len(pet)):
        net_rain = (rain[t] - pet[t]) * step
        spill = held = 0.0
        for i in range(stores):
            water = max(level[i] + area[i] * net_rain, 0.0)
            kept = min(water, capacity[i])
            spill += water - kept
            held += kept
            level[i] = kept
        base += bfi * spill
        surface += (1.0 - bfi) * spill
        flow[t] = (1.0 - k_base) / step * base + (1.0 - k_surf) / step * surface
        base *= k_base
        surface *= k_surf
        soil[t] = held
        routing[t] = base + surface


def awbm(stores: int) -> Expert:
    capacities = [
        Parameter(f"c{i}", "mm", f"Capacity of soil store {i}", f"loguniform({low}, {high})", ordered="capacity")
        for i, (low, high) in enumerate(_CAPACITY_RANGES[stores], 1)
    ]
    areas = [
        Parameter(f"a{i}", "", f"Share of the catchment under store {i}", "uniform(0, 1)", FRACTION, shares="area")
        for i in range(1, stores)
    ]
    return Expert(
        "awbm" if stores == 3 else f"awbm{stores}",
        f"AWBM, {stores} store{'s' * (stores > 1)}",
        (BFI, K_BASE, K_SURF, *capacities, *areas),
        simulate,
        "Soil stores fill and spill. The spill drains through a slow and a quick store.",
        (
            "u(i) = max(S(i) + rain − PET, 0),  S(i) = min(u(i), c(i))",
            "spill = Σ a(i) × (u(i) − S(i)),  Σ a(i) = 1",
            "B ← B + bfi × spill,  R ← R + (1 − bfi) × spill",
            "flow = (1 − k_base) × B + (1 − k_surf) × R",
        ),
    )
