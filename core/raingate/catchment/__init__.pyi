from . import criticism as criticism, gate as gate
from .criticism import (
    band_parts as band_parts,
    band_shares as band_shares,
    daily_parts as daily_parts,
    findings as findings,
)
from .ensemble import Ensemble as Ensemble
from .error_models import ERROR_MODELS as ERROR_MODELS
from .glue import Glue as Glue
from .model import (
    FEWEST_OBSERVED_DAYS as FEWEST_OBSERVED_DAYS,
    RECOMMENDED_EXPERTS as RECOMMENDED_EXPERTS,
    USUAL_GATE as USUAL_GATE,
    CatchmentModel as CatchmentModel,
)
from .predictors import PREDICTORS as PREDICTORS, describe as describe
from .run import CatchmentRun as CatchmentRun
from .settings import (
    AUTOCORRELATIONS as AUTOCORRELATIONS,
    MAX_BUDGET as MAX_BUDGET,
    MAX_EXPERTS as MAX_EXPERTS,
    MAX_GLUE_SAMPLES as MAX_GLUE_SAMPLES,
    SAMPLERS as SAMPLERS,
    CatchmentSettings as CatchmentSettings,
    GlueSettings as GlueSettings,
)
from .snapshot import CatchmentSnapshot as CatchmentSnapshot
from .study import study_settings as study_settings
from .synthetic import OPTIONS as OPTIONS, true_gate as true_gate, true_parameters as true_parameters
