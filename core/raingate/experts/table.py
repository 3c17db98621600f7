"""The experts that a fit can name."""

import re

from raingate.errors import InputError
from raingate.experts.awbm import awbm
from raingate.experts.expert import Expert
from raingate.experts.gr4j import GR4J
from raingate.experts.gr4j_plus import GR4J_PLUS
from raingate.experts.simple_awbm import SIMPLE_AWBM
from raingate.experts.topmodel import topmodel

BUILT_IN = (GR4J_PLUS, GR4J, awbm(3), SIMPLE_AWBM, topmodel(), awbm(1), awbm(2), awbm(4))
EXPERTS = {expert.name: expert for expert in BUILT_IN}


def register(expert: Expert) -> None:
    """Make your own expert available by name, in this process."""
    if EXPERTS.get(expert.name) in BUILT_IN or not re.fullmatch(r"[a-z][a-z0-9_-]*", expert.name):
        raise InputError(f"Give the expert a new name, in lower-case letters, digits and hyphens: not {expert.name!r}.")
    EXPERTS[expert.name] = expert
