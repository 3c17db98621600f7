"""A station's own tabs of the Predictions page."""

from raingate_dashboard.pages import scenarios
from raingate_dashboard.pages.station import baselines, extremes, responses

TABS = {
    "Predictors": responses.view,
    "Density and exceedance": extremes.view,
    "Baselines": baselines.view,
    "New predictors": scenarios.view,
}
