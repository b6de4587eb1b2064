"""The tensors between Gemma and the transformer."""

from tools.parameters import Json, Parameters


def projection_parameters(transformer: Json, gemma: Json) -> Parameters:
    """Under `text_embedding_projection`."""
    yield from ()


def connector_parameters(transformer: Json) -> Parameters:
    """Both connectors, under `model.diffusion_model`."""
    yield from ()


def duration_head_parameters(transformer: Json) -> Parameters:
    """Under `duration_head`."""
    yield from ()
