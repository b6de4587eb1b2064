"""Made-up voices, in the zipped pickles that `torch.save` writes of transformers' classes. This needs neither."""

import math
import pickle
from pathlib import Path

from tools.parameters import Json
from tools.random_weights import noise
from tools.torch_file import call, list_of, named, number, tensor, with_items, write_torch_file
from tools.vibevoice.configs import head_width, stack_depths
from tools.vibevoice.stopping import slowest_pair


def sequence(seed: str, config: Json, layers: int, length: int, storages: list[bytes]) -> bytes:
    c = config["decoder_config"]

    def caches(kind: str, silent: list[int]) -> bytes:
        shape = (layers, 1, length, c["num_key_value_heads"], head_width(config))
        values = noise(f"{seed}/{kind}", shape, math.sqrt(0.5))
        values[..., 0, silent] = 0  # The channels that a tiny model's stop relies on.
        return list_of([tensor(layer.transpose(0, 2, 1, 3), storages) for layer in values])

    states = tensor(noise(f"{seed}/states", (1, length, c["hidden_size"])), storages)
    fields = {"key_cache": caches("keys", slowest_pair(config)), "value_cache": caches("values", [0])}
    cache = named("transformers.cache_utils", "DynamicCache") + pickle.EMPTY_TUPLE + pickle.NEWOBJ
    cache += with_items(pickle.EMPTY_DICT, _seen_tokens=number(length), **fields) + pickle.BUILD
    output = call(named("transformers.modeling_outputs", "BaseModelOutputWithPast"), states, cache, *[pickle.NONE] * 2)
    return with_items(output, last_hidden_state=states, past_key_values=cache)


def write_preset(path: Path, config: Json, text_length: int, length: int) -> None:
    """The lengths are those of the lower and of the upper stack's sequence."""
    lower, upper = stack_depths(config)
    sizes = {"lm": (lower, text_length), "tts_lm": (upper, length), "neg_lm": (lower, 1), "neg_tts_lm": (upper, 1)}
    storages: list[bytes] = []
    sequences = {name: sequence(f"{path.stem}/{name}", config, *size, storages) for name, size in sizes.items()}
    write_torch_file(path, "voice", with_items(pickle.EMPTY_DICT, **sequences), storages)
