"""The tabs that a catchment adds to the Predictions page."""

from raingate_dashboard.pages import scenarios
from raingate_dashboard.pages.catchment import experts, glue, parameters, sources

TABS = {
    "Experts": experts.view,
    "Residuals": experts.residuals_view,
    "Parameters": parameters.view,
    "Sources of error": sources.view,
    "Scenarios": scenarios.view,
    "GLUE": glue.view,
    "Sampler": parameters.sampler_view,
}
