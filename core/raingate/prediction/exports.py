"""Tables that leave Raingate say what they hold."""

import pandas as pd

from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario


def labelled(table: pd.DataFrame, prediction: Prediction, scenario: Scenario | None = None) -> pd.DataFrame:
    """A table with a row for each of the prediction's, and columns for its unit, period and scenario.

    They come before any draws. A ``unit`` column that is there already is kept.
    """
    labels = {"unit": prediction.unit, "period": prediction.period, "scenario": (scenario or Scenario()).name}
    added = pd.DataFrame({name: label for name, label in labels.items() if name not in table}, table.index)
    place = table.columns.get_loc("draw_1") if "draw_1" in table else table.shape[1]
    return pd.concat([table.iloc[:, :place], added, table.iloc[:, place:]], axis=1)
