"""How observed flow scatters about an expert's flow: the table of likelihoods."""

from dataclasses import dataclass, replace
from enum import IntEnum

from raingate.experts.expert import POSITIVE
from raingate.experts.parameters import Parameter


class Scale(IntEnum):
    CONSTANT = 0
    LINEAR = 1  # sigma + growth × flow
    REFINED = 2  # constant while the runoff model is fitted; afterwards log-linear in flow and recent rain


@dataclass(frozen=True)
class ErrorModel:
    name: str
    title: str
    description: str
    equations: tuple[str, ...]
    own: tuple[Parameter, ...]  # each expert has its own copy
    shared: tuple[Parameter, ...] = ()
    exponent: float = 1.0  # unless it is among the parameters
    scale: Scale = Scale.CONSTANT


_SIGMA_MM = Parameter("sigma", "mm/day", "Error scale", "loguniform(0.001, 50)", POSITIVE)
_SIGMA = Parameter("sigma", "", "Error scale of transformed flow", "loguniform(0.02, 20)", POSITIVE)
_GROWTH = Parameter("growth", "", "Rise of the error scale per unit of flow", "loguniform(0.01, 3)")
_EXPONENT = Parameter("exponent", "", "Box-Cox exponent: 0 is the log, 1 no transform", "0.2", (0.0, 1.0))
_DOF = Parameter("dof", "", "Degrees of freedom: fewer give heavier tails", "loguniform(3, 50)", (3.0, 1e4))
_BOX_COX = "g(q) = ((q + offset)^exponent − 1) / exponent"

ERROR_MODELS = {
    model.name: model
    for model in (
        ErrorModel(
            "boxcox",
            "Box-Cox",
            "Errors are normal after a power transform, so they grow with the flow.",
            (_BOX_COX, "g(observed) ~ Normal(g(flow), sigma)"),
            (_SIGMA,),
            (_EXPONENT,),
        ),
        ErrorModel(
            "two-stage",
            "Two-stage Box-Cox",
            "The runoff model is fitted with Box-Cox errors. Their spread is then fitted to the flow and recent rain.",
            (
                _BOX_COX,
                "first: g(observed) ~ Normal(g(flow), sigma)",
                "then: spread = sigma × exp(level + growth × h + flood × max(h − 1.5, 0) + storm × r)",
                "where h is log flow and r is √recent rain, both standardised",
                "and the centre moves by shift × sigma × offset / (flow + offset), so that a river can run dry",
            ),
            (_SIGMA,),
            (replace(_EXPONENT, prior="0.35"),),
            scale=Scale.REFINED,
        ),
        ErrorModel(
            "boxcox-fitted",
            "Box-Cox, fitted exponent",
            "Box-Cox errors, with the strength of the transform learnt from the data.",
            (_BOX_COX, "g(observed) ~ Normal(g(flow), sigma)"),
            (_SIGMA,),
            (replace(_EXPONENT, prior="uniform(0.001, 1)"),),
        ),
        ErrorModel(
            "gaussian",
            "Gaussian",
            "Errors are the same size at every flow, so floods dominate the fit.",
            ("observed ~ Normal(flow, sigma)",),
            (_SIGMA_MM,),
        ),
        ErrorModel(
            "heteroscedastic",
            "Heteroscedastic Gaussian",
            "Normal errors whose spread rises in step with the flow.",
            ("observed ~ Normal(flow, sigma + growth × flow)",),
            (_SIGMA_MM, _GROWTH),
            scale=Scale.LINEAR,
        ),
        ErrorModel(
            "log",
            "Log-normal",
            "Errors are proportional to the flow, so low flows weigh heavily.",
            ("log(observed + offset) ~ Normal(log(flow + offset), sigma)",),
            (_SIGMA,),
            exponent=0.0,
        ),
        ErrorModel(
            "student-t",
            "Student-t",
            "Errors rise in step with the flow and have heavy tails, so outliers pull less.",
            ("observed ~ flow + (sigma + growth × flow) × Student-t(dof)",),
            (_SIGMA_MM, _GROWTH),
            (_DOF,),
            scale=Scale.LINEAR,
        ),
    )
}

REFINEMENT = ("level", "growth", "storm", "shift", "flood")  # the coefficients that the second stage fits
