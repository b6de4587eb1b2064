"""The time that a clip's GEMMs, attention and convolutions take alone.

Their shapes are noted as the reference runs. Each is then timed in its fastest form: channels-last, cuDNN's attention,
no bias, and replayed from a CUDA graph. What the reference does for each token's timestep is not counted.
"""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from ltx_core.model.transformer.attention import Attention
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Work = Callable[[], object]
Shape = tuple[int, ...]

REPEATS = 5
CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.ConvTranspose1d)


def normal(shape: Shape, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    layout = {4: torch.channels_last, 5: torch.channels_last_3d}.get(len(shape), torch.contiguous_format)
    return torch.empty(shape, device="cuda", dtype=dtype, memory_format=layout).normal_()


def gemm(rows: int, inputs: int, outputs: int) -> Work:
    return partial(functional.linear, normal((rows, inputs)), normal((outputs, inputs)))


def attention(queries: int, keys: int, heads: int, dim: int) -> Work:
    q, k, v = (normal((tokens, heads, dim)).transpose(0, 1)[None] for tokens in (queries, keys, keys))
    return partial(functional.scaled_dot_product_attention, q, k, v)


def convolution(shape: Shape, filters: Shape, dtype: torch.dtype, *options: Any) -> Work:
    return partial(torch.convolution, normal(shape, dtype), normal(filters, dtype), None, *options)


def seconds_alone(work: Work) -> float:
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(REPEATS):
            work()
    times = []
    for _ in range(3):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(float(start.elapsed_time(end)) / 1000 / REPEATS)
    return statistics.median(times)


class Products:
    def __init__(self) -> None:
        self.calls: Counter[tuple[Any, ...]] = Counter()

    def note(self, layer: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        x = arguments[0]
        if isinstance(layer, nn.Linear):
            self.calls[gemm, x.numel() // layer.in_features, layer.in_features, layer.out_features] += 1
        elif isinstance(layer, Attention):
            self.calls[attention, x.shape[1], options.get("context", x).shape[1], layer.heads, layer.dim_head] += 1
        elif isinstance(layer, CONVOLUTIONS):
            padding = layer.padding
            if padding == "same":
                padding = (layer.dilation[0] * (layer.kernel_size[0] - 1) // 2,)
            sweep = layer.stride, padding, layer.dilation, layer.transposed, layer.output_padding, layer.groups
            self.calls[convolution, x.shape, layer.weight.shape, layer.weight.dtype, *sweep] += 1

    @contextmanager
    def of(self, *models: nn.Module) -> Iterator[None]:
        kinds = (nn.Linear, Attention, *CONVOLUTIONS)
        hooks = [
            layer.register_forward_pre_hook(self.note, with_kwargs=True)
            for model in models
            for name, layer in model.named_modules()
            if isinstance(layer, kinds) and "adaln" not in name
        ]
        yield
        for hook in hooks:
            hook.remove()

    def seconds_by_kind(self) -> dict[str, float]:
        totals = dict.fromkeys((make.__name__ for make, *_ in self.calls), 0.0)
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            for (make, *sizes), count in self.calls.items():
                totals[make.__name__] += count * seconds_alone(make(*sizes))
        return totals
