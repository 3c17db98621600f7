"""The experts that a fit can name."""

import re
from importlib.metadata import entry_points

from raingate.errors import InputError, argument
from raingate.experts.awbm import awbm
from raingate.experts.expert import Expert
from raingate.experts.gr4j import GR4J
from raingate.experts.gr4j_plus import GR4J_PLUS
from raingate.experts.simple_awbm import SIMPLE_AWBM
from raingate.experts.topmodel import topmodel

BUILT_IN = (GR4J_PLUS, GR4J, awbm(3), SIMPLE_AWBM, topmodel(), awbm(1), awbm(2), awbm(4))
EXPERTS = {expert.name: expert for expert in BUILT_IN}


ENTRY_POINTS = "raingate.experts"


def register(expert: Expert) -> None:
    """Make your own expert available by name, in this process.

    The expert is compiled, and checked against plain Python at 16 draws from its priors. That takes a few seconds.

    Args:
        expert: It replaces any expert of your own that has the same name.

    Raises:
        InputError: If its code fails or cannot be compiled. The message names the line.
    """
    if not isinstance(expert, Expert):
        raise InputError(f"Only a raingate.Expert can be registered, and this is of type {type(expert).__name__}.")
    if EXPERTS.get(expert.name) in BUILT_IN or not re.fullmatch(r"[a-z][a-z0-9_-]*", expert.name):
        raise InputError(f"Give the expert a new name, in lower-case letters, digits and hyphens: not {expert.name!r}.")
    expert.check()
    EXPERTS[expert.name] = expert


def find_expert(name: str) -> Expert:
    """A built-in or registered expert, or else one that an installed package offers under this name."""
    if name in EXPERTS:
        return EXPERTS[name]
    installed = entry_points(group=ENTRY_POINTS)
    if name in installed.names:
        try:
            offered = installed[name].load()
        except Exception as error:  # another package's code can raise anything
            raise InputError(f"The installed expert {name!r} cannot be imported: {error!r}.") from error
        register(offered)
    if name not in EXPERTS:
        raise InputError(
            f"There is no expert called {name!r}. Choose from: {', '.join(sorted({*EXPERTS, *installed.names}))}. "
            f"Load one of your own first, with {argument('register')}."
        )
    return EXPERTS[name]


def all_experts() -> dict[str, Expert]:
    """By name, with those of installed packages."""
    for name in entry_points(group=ENTRY_POINTS).names:
        find_expert(name)
    return EXPERTS
