from .chains import BLOCK as BLOCK, CHAINS as CHAINS, Chains as Chains
from .convergence import LEAST_ESS as LEAST_ESS, MOST_RHAT as MOST_RHAT, Mixing as Mixing, rhat_text as rhat_text
from .moves import Tuning as Tuning
from .proposal import Proposal as Proposal
from .sampler import values_of as values_of
from .target import Target as Target
