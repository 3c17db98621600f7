"""The model comparison of Marshall, Sharma and Nott: soil stores × error variance × autocorrelation."""

from itertools import product
from typing import Any

from raingate.catchment.settings import CatchmentSettings
from raingate.errors import InputError

_STORES = {"awbm1": "1 store", "awbm2": "2 stores", "awbm": "3 stores", "awbm4": "4 stores"}
_VARIANCES = {"gaussian": "constant", "heteroscedastic": "heteroscedastic"}
_CORRELATIONS = {"none": "independent", "ar1": "AR(1)"}
_SHARED = ("test_from", "warm_up", "seed", "snow", "budget")


def study_settings(**options: Any) -> dict[str, CatchmentSettings]:
    """The sixteen models of the study, by name.

    Args:
        options: What the models share: ``test_from``, ``warm_up``, ``seed``, ``snow`` and ``budget``.
    """
    if refused := [name for name in options if name not in _SHARED]:
        raise InputError(f"The option {refused[0]!r} does not apply to the study. Its options: {', '.join(_SHARED)}.")
    return {
        f"{_STORES[expert]}, {_VARIANCES[errors]}, {_CORRELATIONS[correlation]}": CatchmentSettings(
            experts=(expert,), likelihood=errors, autocorrelation=correlation, **options
        )
        for expert, errors, correlation in product(_STORES, _VARIANCES, _CORRELATIONS)
    }
