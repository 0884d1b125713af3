"""Evaluates a problem's expression on f32 torch tensors."""

from collections.abc import Callable, Sequence

import torch
from torch.nn import functional

from .problem import Call, Expression, Load


def relu(x: torch.Tensor, alpha: float, _: float) -> torch.Tensor:
    return functional.leaky_relu(x, alpha) if alpha else functional.relu(x)


FUNCTIONS: dict[str, Callable[..., torch.Tensor]] = {
    "add": torch.add,
    "sub": torch.sub,
    "mul": torch.mul,
    "div": torch.div,
    "min": torch.minimum,
    "max": torch.maximum,
    "ge": lambda x, y: (x >= y).float(),
    "gt": lambda x, y: (x > y).float(),
    "le": lambda x, y: (x <= y).float(),
    "lt": lambda x, y: (x < y).float(),
    "eq": lambda x, y: (x == y).float(),
    "ne": lambda x, y: (x != y).float(),
    "prelu": lambda x, weight: torch.where(x > 0, x, weight * x),
    "invert": torch.reciprocal,
    # The activations, which all take alpha and beta.
    "relu": relu,
    "linear": lambda x, a, b: a * x + b,
    "clip": torch.clamp,
    "clip_v2": torch.clamp,
    "hardsigmoid": lambda x, a, b: (a * x + b).clamp(0, 1),
    "hardswish": lambda x, a, b: x * (a * x + b).clamp(0, 1),
    "round": lambda x, a, b: x.round(),
    "abs": lambda x, a, b: x.abs(),
    "square": lambda x, a, b: x * x,
    "elu": lambda x, a, b: functional.elu(x, a),
    "soft_relu": lambda x, a, b: functional.softplus(x, a),
    "pow": lambda x, a, b: a * x**b,
    "logistic": lambda x, a, b: x.sigmoid(),
    "swish": lambda x, a, b: x * (a * x).sigmoid(),
    "gelu_erf": lambda x, a, b: functional.gelu(x),
    "gelu_tanh": lambda x, a, b: functional.gelu(x, approximate="tanh"),
    "mish": lambda x, a, b: functional.mish(x),
    "sqrt": lambda x, a, b: x.sqrt(),
    "exp": lambda x, a, b: x.exp(),
    "log": lambda x, a, b: x.log(),
    "tanh": lambda x, a, b: x.tanh(),
}


def evaluate(expression: Expression, inputs: Sequence[torch.Tensor]) -> torch.Tensor:
    assert not isinstance(expression, float), "constants are only arguments"
    if isinstance(expression, Load):
        return inputs[expression.input].float()
    arguments = [
        evaluate(argument, inputs) if isinstance(argument, Load | Call) else argument
        for argument in expression.arguments
    ]
    return FUNCTIONS[expression.function](*arguments)
