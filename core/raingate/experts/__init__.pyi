from . import snow as snow
from .parameters import PRIOR_FORMS as PRIOR_FORMS
from .plugins import load_plugin as load_plugin
from .priors import ModelParameter as ModelParameter
from .table import BUILT_IN as BUILT_IN, EXPERTS as EXPERTS, all_experts as all_experts
