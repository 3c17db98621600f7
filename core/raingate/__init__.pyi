from .catchment.glue import glue as glue
from .catchment.run import CatchmentRun as CatchmentRun
from .catchment.settings import CatchmentSettings as CatchmentSettings
from .catchment.study import study_settings as study_settings
from .data.questions import Question as Question
from .data.record import Record as Record
from .errors import InputError as InputError
from .experts.expert import Expert as Expert
from .experts.parameters import Parameter as Parameter
from .experts.plugins import load_plugin as load_plugin
from .experts.table import register as register
from .numerics.lanes import where as where
from .prediction.prediction import Prediction as Prediction
from .prediction.scenario import Scenario as Scenario
from .risk.assessment import loss as loss
from .risk.options import compare_options as compare_options
from .runs.run import Run as Run
from .runs.settings import Settings as Settings
from .station.run import StationRun as StationRun
from .station.scoring import score as score
from .station.settings import StationSettings as StationSettings
from .workflows.batch import batch as batch
from .workflows.comparison import compare as compare
from .workflows.demos import demo as demo
from .workflows.fitting import Fit as Fit, fit as fit, load as load, start as start
from .workflows.reading import read as read
from .workflows.sample import Sample as Sample, sample as sample

__version__: str
