from . import diagnostics as diagnostics
from .change import Pairing as Pairing, change_text as change_text
from .diagnostics import pit_histogram as pit_histogram
from .exports import labelled as labelled
from .prediction import Prediction as Prediction
from .scenario import NO_BASELINE as NO_BASELINE, UNADJUSTED as UNADJUSTED, Outlook as Outlook, Scenario as Scenario
from .scores import mean_scores as mean_scores
from .timeline import Timeline as Timeline
