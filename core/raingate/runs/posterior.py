"""A sampled posterior as a table, and in plain words."""

from collections.abc import Sequence

import pandas as pd

from raingate.sampling.convergence import LEAST_ESS, MOST_RHAT, Mixing, rhat_text


def parameter_table(posterior: pd.DataFrame, mixing: Mixing) -> pd.DataFrame:
    """A row for each column of the draws: mean, sd, q05, q50, q95, rhat, ess_bulk and ess_tail."""
    table = pd.DataFrame({"mean": posterior.mean(), "sd": posterior.std()})
    table[["q05", "q50", "q95"]] = posterior.quantile([0.05, 0.5, 0.95]).T.to_numpy()
    return table.assign(**vars(mixing))


def sampling_verdict(mixing: Mixing, names: Sequence[str], agreeing: int, stopped: bool) -> str:
    """Whether the draws can be trusted and, if not, why.

    Args:
        mixing: Of the chains.
        names: The parameters, in the order of ``mixing``.
        agreeing: How many independent warm-ups found the chains' mode.
        stopped: Whether the user ended the sampling.
    """
    rhat = mixing.rhat.max()
    ess = min(mixing.ess_bulk.min(), mixing.ess_tail.min())
    faults = []
    if agreeing < 2:
        faults.append("no two independent searches found the best fit, so a better one may exist")
    if not rhat < MOST_RHAT:
        worst = names[int(mixing.rhat.argmax())]
        faults.append(f"the chains disagree about {worst} (R-hat {rhat_text(rhat)}, where below {MOST_RHAT} is needed)")
    if not ess > LEAST_ESS:
        faults.append(f"they are worth only {ess:,.0f} independent draws, of the {LEAST_ESS} needed")
    if not faults:
        return (
            f"Converged. Independent searches found the same fit, the chains agree (R-hat {rhat_text(rhat)}), "
            f"and they are worth at least {ess:,.0f} independent draws."
        )
    when = "It was stopped early" if stopped else "Its budget ran out"
    reasons = "; ".join(faults)
    return f"Did not converge. {when}: {reasons}. Do not rely on the error bars. Run for longer, or simplify the model."
