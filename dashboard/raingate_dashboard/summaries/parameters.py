"""A catchment run's priors and posteriors."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from raingate.catchment import CatchmentRun, true_parameters
from raingate_dashboard.plots import posterior
from raingate_dashboard.ui import text


def parameter_table(run: CatchmentRun) -> str:
    model, table, prior, truth = run.model, run.parameters(), run.prior(), true_parameters(run.model)
    colours = [posterior.owner_colour(model, unknown.owner) for unknown in model.free]
    sparks = [
        posterior.sparkline(prior[u.name], run.posterior[u.name], colour, u.prior.logarithmic, truth.get(u.name))
        for u, colour in zip(model.free, colours, strict=True)
    ]
    sparks += [Markup()] * (len(table) - len(sparks))  # fixed parameters come last, and have nothing to draw
    unknowns = [model.parameters[model.columns[name]] for name in table.index]
    names = [Markup("<span style='white-space:nowrap'>{}</span>").format(posterior.label(u)) for u in unknowns]
    columns = {"Parameter": names, "Meaning": table["meaning"], "Prior": table["prior"], "Prior and posterior": sparks}
    columns |= {"5%": table["q05"], "Median": table["q50"], "95%": table["q95"]}
    columns |= {"Truth": table["truth"]} if truth else {}
    shown = pd.DataFrame(
        {name: np.asarray(values, object if isinstance(values, list) else None) for name, values in columns.items()}
    )
    pieces = [*(text.notice(notice, "warning") for notice in run.notices()), text.table(shown)]
    if departures := run.departures():
        pieces.append(text.note(f"Changed from the default priors: {'; '.join(departures)}."))
    return Markup().join(pieces)
