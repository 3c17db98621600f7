"""The model comparison of Marshall, Sharma and Nott: soil stores × error variance × autocorrelation."""

from itertools import product
from typing import Any

from raingate.catchment.settings import CatchmentSettings

_STORES = {"awbm1": "1 store", "awbm2": "2 stores", "awbm": "3 stores", "awbm4": "4 stores"}
_VARIANCES = {"gaussian": "constant", "heteroscedastic": "heteroscedastic"}
_CORRELATIONS = {"none": "independent", "ar1": "AR(1)"}
_KEPT = ("test_from", "warm_up", "seed", "snow", "budget")


def study_settings(**options: Any) -> dict[str, CatchmentSettings]:
    """The sixteen models by name. Of the options, those that choose a model are set aside."""
    shared = {name: value for name, value in options.items() if name in _KEPT}
    return {
        f"{_STORES[expert]}, {_VARIANCES[errors]}, {_CORRELATIONS[correlation]}": CatchmentSettings(
            experts=(expert,), likelihood=errors, autocorrelation=correlation, **shared
        )
        for expert, errors, correlation in product(_STORES, _VARIANCES, _CORRELATIONS)
    }
