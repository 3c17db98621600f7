from . import explain as explain
from .engine import StationSnapshot as StationSnapshot
from .export import FORMATS as FORMATS
from .features import DAY as DAY, YEAR as YEAR, evaluate as evaluate
from .forms import LIKELIHOODS as LIKELIHOODS
from .model import Model as Model
from .posterior import TUNING_DRAWS as TUNING_DRAWS
from .problem import LEAST_ROWS as LEAST_ROWS, STACKED as STACKED, Problem as Problem, observations as observations
from .run import StationRun as StationRun
from .scenario import Novelty as Novelty
from .scoring import OWN as OWN, Scorecard as Scorecard
from .settings import (
    MAX_COMPONENTS as MAX_COMPONENTS,
    MAX_RESTARTS as MAX_RESTARTS,
    MAX_UNITS as MAX_UNITS,
    UNCERTAINTIES as UNCERTAINTIES,
    StationSettings as StationSettings,
)
from .synthetic import (
    synthetic_station as synthetic_station,
    true_band as true_band,
    true_distribution as true_distribution,
)
