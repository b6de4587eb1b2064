"""The tensors of the video autoencoder and the latent upscaler."""

from tools.parameters import Json, Parameters


def video_vae_parameters(c: Json) -> Parameters:
    """Under `vae` in LTX-2.3's file, and with no prefix in LTX-2.5's."""
    yield from ()


def upscaler_parameters(c: Json) -> Parameters:
    """With no prefix."""
    yield from ()
