"""The tensors of the audio autoencoder and the vocoder."""

from tools.parameters import Json, Parameters


def audio_vae_parameters(c: Json) -> Parameters:
    """Under `audio_vae`."""
    yield from ()


def vocoder_parameters(c: Json) -> Parameters:
    """Under `vocoder`, bandwidth extension included."""
    yield from ()
