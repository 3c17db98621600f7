from . import snow as snow
from .parameters import PRIOR_FORMS as PRIOR_FORMS
from .table import BUILT_IN as BUILT_IN, EXPERTS as EXPERTS
