"""The choices about one river's or station's results: the unit, the views, a scenario, the risk and the report."""

from contextlib import suppress

import param

from raingate.data import from_depth
from raingate.errors import InputError
from raingate.runs import Run
from raingate_dashboard.analysis.node import Node
from raingate_dashboard.analysis.risk import Risk
from raingate_dashboard.analysis.saved import Saved
from raingate_dashboard.analysis.weather import Weather
from raingate_dashboard.plots.units import Unit, own_unit


class Place(Node):
    unit = param.String(doc="Of flow. Empty takes the file's own.")
    area = param.String(doc="For a run that has none.")
    span = param.String()
    log = param.Parameter(None)
    inner_band = param.Boolean()
    checked_period = param.String()
    paired = param.Parameter(None)
    draws = param.String()
    efficiency = param.String(doc="GLUE's threshold.")
    samples = param.String(doc="GLUE's.")
    predictor = param.String()
    level = param.String(doc="A station's threshold.")
    row = param.Parameter(None, doc="The row whose distribution is on show.")
    export_form = param.String()
    scored_files = param.List()
    yearly = param.Boolean()
    title = param.String(doc="Of the report.")
    reported = param.Parameter(None, doc="The ids of the runs that the report compares with.")
    with_scenario = param.Boolean(True)
    with_losses = param.Boolean(True)

    def __init__(self, saved: Saved, path: str, run: Run) -> None:
        super().__init__(saved, path)
        self.run = run
        self.weather = Weather(saved, f"{path}/weather")
        self.risk = Risk(saved, f"{path}/risk")

    @property
    def shown(self) -> Unit:
        """The unit of every figure, tile and download. It is mm/day until an area that is needed has been given."""
        with suppress(InputError):
            area = self.run.record.area or self.number("area")
            return Unit.of(
                self.run.prediction, self.unit or own_unit(self.run), area if 0 < (area or 0) < 1e7 else None
            )
        return Unit.of(self.run.prediction)

    def choose_unit(self, name: str) -> None:
        self.unit = from_depth(name, 1.0)[0]
        with suppress(InputError):  # a box that cannot be read stays as it is, in the unit that its label names
            self.risk.restate(self.shown)
