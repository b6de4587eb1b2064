"""The tensors of Gemma 3 and Gemma 4."""

from tools.parameters import Json, Parameters


def gemma_parameters(config: Json) -> Parameters:
    """With their full names."""
    yield from ()
