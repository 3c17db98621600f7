"""The log marginal likelihood, from posterior draws and a frozen independence proposal."""

from dataclasses import dataclass

import numpy as np

from raingate.numerics.arrays import Array
from raingate.sampling.chains import Chains, with_log_weights
from raingate.sampling.proposal import Proposal
from raingate.sampling.target import Target, log_prior

_FRESH_DRAWS = 2048
_POSTERIOR_DRAWS = 256  # for each chain


@dataclass(frozen=True)
class Evidence:
    log_evidence: float  # Chib and Jeliazkov's estimate
    standard_error: float
    by_importance: float  # importance sampling, which shares no draw with it
    by_tempering: float  # from the warm-up alone: rougher, and it shares no proposal either


def _log_mean(terms: Array) -> float:
    return float(terms.max() + np.log(np.exp(terms - terms.max()).mean()))


def estimate(target: Target, chains: Chains, proposal: Proposal, tempered: Array, rng: np.random.Generator) -> Evidence:
    """log p(y) = log p(y | x) + log p(x) - log p(x | y) at the best draw x, where the last ordinate is

    E_posterior[α(draw → x) q(x)] / E_q[α(x → proposal)]. With weights w = posterior / q, α(a → b) = min(1, w_b / w_a).
    """
    kept = chains.kept[:: 1 + len(chains.kept) // _POSTERIOR_DRAWS]
    points = kept[:, :, :-1].reshape(-1, target.dimension)
    log_posterior = kept[:, :, -1].ravel() + log_prior(points)
    log_weights = log_posterior - proposal.log_density(points)
    chosen = log_weights[log_posterior.argmax()]
    fresh = with_log_weights(proposal.draw(2 * _FRESH_DRAWS, rng), target, chains.anchor, proposal)[:, -1]
    for_ordinate, for_importance = np.split(fresh, 2)
    arriving = np.exp(np.minimum(chosen - log_weights, 0)).reshape(kept.shape[:2]).mean(axis=0)  # a mean for each chain
    leaving = np.exp(np.minimum(for_ordinate - chosen, 0)) + 1e-300
    variance = sum((part / part.mean()).var(ddof=1) / len(part) for part in (arriving, leaving))
    labellings = np.log(len(target.symmetries.orders))  # the chains see only one of them
    return Evidence(
        float(chosen + np.log(leaving.mean() / arriving.mean()) + labellings),
        float(np.sqrt(variance)),
        _log_mean(for_importance) + float(labellings),
        _log_mean(tempered),
    )
