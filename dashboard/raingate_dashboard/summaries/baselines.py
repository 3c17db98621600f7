"""A station run's scores beside other models'."""

from markupsafe import Markup

from raingate.station import OWN, Scorecard, StationRun
from raingate_dashboard.ui import text

_SCORES = {"nlpd": "NLPD", "crps": "CRPS", "nmse": "Normalised MSE"}


_COVERAGES = {"coverage50": "% in the 50% band", "coverage90": "% in the 90% band"}


def own_scorecard(run: StationRun) -> Scorecard:
    return Scorecard({OWN: run.test_scores or {}} | run.baseline_scores, run.prediction.resolution, ())


def score_table(card: Scorecard) -> Markup:
    scores = card.to_frame()
    shown = scores[list(_SCORES)].rename(columns=_SCORES)
    for name, title in _COVERAGES.items():
        shown[title] = (100 * scores[name]).round().astype(int)
    notes = (f"All on the same {scores['n'].iloc[0]:,} held-out rows.", *card.notes)
    return text.table(shown.rename_axis("Model").reset_index(), 4) + Markup().join(map(text.note, notes))
