"""The first page: what Raingate does, and one click to a demo. It draws no figure, so it opens quickly."""

from functools import partial
from typing import Any

from markupsafe import Markup

from raingate.workflows import DEMOS
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import button, card, grid, row, stack
from raingate_dashboard.workspace import Workspace

_HYDROGRAPH = (
    "M0 104H190C225 104 228 62 245 62S280 102 440 102C475 102 478 84 490 84S530 102 630 102"
    "C680 102 680 22 700 22S735 90 810 90C835 90 836 62 850 62S880 100 1000 103"
)
_HERO = Markup(
    "<div class='hero'><h1>How much water, and how sure?</h1><p>Fit a model to a river or a weather station, watch it "
    "learn, and get predictions with honest error bars. Then turn them into the chance of a loss.</p>"
    "<svg viewBox='0 0 1000 110' preserveAspectRatio='none' aria-hidden='true' fill='#56b4e9' fill-opacity='.22'>"
    "<path d='{0}V110H0z' transform='matrix(1 0 0 1.22 0 -24)'/>"
    "<path d='{0}V110H0z' transform='matrix(1 0 0 .75 0 28)'/>"
    "<path d='{0}' fill='none' stroke='#e69f00' stroke-width='2' vector-effect='non-scaling-stroke'/></svg></div>"
).format(_HYDROGRAPH)
_STEPS = {
    "1  Data": "Pick a demo, or drop in files as your agency saved them.",
    "2  Model": "Choose one or several expert models. The defaults are sound.",
    "3  Run": "Watch the fit settle. It tells you when it can be trusted.",
    "4  Predictions": "Explore the error bars, tested on days the fit never saw.",
}


def _demo_card(workspace: Workspace, name: str) -> Any:
    def open_demo() -> None:
        workspace.analysis.use_demo(name)
        workspace.go("data")

    demo = DEMOS[name]
    opener = button(demo.title, open_demo, variant="text", end_icon="arrow_forward")
    opener.param.update(margin=(-6, 0, -8, -8), sx={"fontSize": "15px", "textAlign": "left"})
    return card("", opener, text.note(demo.description))


def view(workspace: Workspace) -> Any:
    def demos(stations: bool) -> Any:
        names = [name for name, demo in DEMOS.items() if bool(demo.options.get("target")) == stations]
        return grid(*(_demo_card(workspace, name) for name in names), least=240)

    steps = Markup().join(Markup("<div>{}</div>").format(text.heading(*step)) for step in _STEPS.items())
    return stack(
        _HERO,
        Markup("<div class='tiles' style='gap:24px;margin:4px 4px 8px'>{}</div>").format(steps),
        text.heading("Try a catchment", "Rain in, river flow out. New here? Start with the first."),
        demos(stations=False),
        text.heading("Try a weather station", "Local rain, temperature or air quality from the wider weather."),
        demos(stations=True),
        row(
            button("Use your own data", partial(workspace.go, "data"), icon="upload_file"),
            button("Take a lesson", partial(workspace.go, "lessons"), icon="school", variant="outlined"),
            button("Open a saved run", partial(workspace.go, "runs"), icon="folder_open", variant="outlined"),
        ),
    )
