from .batch import COLUMNS as COLUMNS, SUMMARY as SUMMARY, by_model as by_model
from .batch.task import FAILED as FAILED, OK as OK, WAITING as WAITING, failure as failure, summary_row as summary_row
from .comparison import Comparison as Comparison, compare as compare, gap_in_words as gap_in_words
from .demos import DEMOS as DEMOS, demo as demo
from .fitting import Fit as Fit, load as load
from .kinds import KINDS as KINDS
from .read_relevance import amend_stored as amend_stored, read_strictly as read_strictly
from .reading import DEMO_PREFIX as DEMO_PREFIX, read as read
from .relevance import settings_from as settings_from
from .settings import make_settings as make_settings
from .verdict import Trust as Trust, trust as trust
