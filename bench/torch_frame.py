"""A Qwen3-TTS frame in plain PyTorch, as a careful user would write it for a CUDA graph: static caches, fused RMS norms
and attention, and no reads on the host. It is the baseline of `cuda_frame`."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional


class Stack:
    """A Qwen3 decoder with a cache of `capacity` positions."""

    def __init__(self, weights: dict[str, Tensor], prefix: str, config: dict[str, int], capacity: int) -> None:
        self.weights = {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}
        self.config = config
        like = self.weights["norm.weight"]
        dim = config["head_dim"]
        self.cache = like.new_zeros(config["num_hidden_layers"], 2, 1, config["num_key_value_heads"], capacity, dim)
        self.places = torch.arange(capacity, device=like.device)
        frequencies = 1 / config["rope_theta"] ** (torch.arange(0, dim, 2, device=like.device) / dim)
        angles = (self.places[:, None] * frequencies).repeat(1, 2)
        self.cos, self.sin = angles.cos().to(like.dtype), angles.sin().to(like.dtype)

    def norm(self, x: Tensor, name: str) -> Tensor:
        return functional.rms_norm(x, x.shape[-1:], self.weights[f"{name}.weight"], self.config["rms_norm_eps"])

    def linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, self.weights[f"{name}.weight"])

    def __call__(self, x: Tensor, positions: Tensor, length: int | None = None) -> Tensor:
        """A `length` that is the same in every replay, the positions' end, spares attention its mask."""
        dim = self.config["head_dim"]
        cos, sin = self.cos[positions], self.sin[positions]
        mask = None
        if length is None:
            mask = x.new_zeros(len(x), len(self.places)).masked_fill(self.places > positions[:, None], -torch.inf)

        def heads(y: Tensor) -> Tensor:
            return y.view(1, len(x), -1, dim).transpose(1, 2)

        def rotate(y: Tensor) -> Tensor:
            return y * cos + torch.cat((-y[..., dim // 2 :], y[..., : dim // 2]), -1) * sin

        for i, (keys, values) in enumerate(self.cache):
            attention, mlp = f"layers.{i}.self_attn", f"layers.{i}.mlp"
            h = self.norm(x, f"layers.{i}.input_layernorm")
            q, k, v = (heads(self.linear(h, f"{attention}.{part}_proj")) for part in "qkv")
            keys.index_copy_(2, positions, rotate(self.norm(k, f"{attention}.k_norm")))
            values.index_copy_(2, positions, v)
            q = rotate(self.norm(q, f"{attention}.q_norm"))
            h = functional.scaled_dot_product_attention(
                q, keys[:, :, :length], values[:, :, :length], mask, is_causal=length == len(x) > 1, enable_gqa=True
            )
            x = x + self.linear(h.transpose(1, 2).flatten(2)[0], f"{attention}.o_proj")
            h = self.norm(x, f"layers.{i}.post_attention_layernorm")
            h = functional.silu(self.linear(h, f"{mlp}.gate_proj")) * self.linear(h, f"{mlp}.up_proj")
            x = x + self.linear(h, f"{mlp}.down_proj")
        return self.norm(x[-1:], "norm")


class TorchFrames:
    """Starts from the same prompt as bench-frames. Each `step` leaves a frame in `codes`."""

    def __init__(self, folder: Path, dtype: torch.dtype, prompt: int, frames: int, temperature: float) -> None:
        config = json.loads((folder / "config.json").read_text())["talker_config"]
        stored = load_file(folder / "model.safetensors", device="cuda")
        self.weights = {name.removeprefix("talker."): value.to(dtype) for name, value in stored.items()}
        self.temperature = temperature
        self.codes = torch.zeros(config["num_code_groups"], dtype=torch.long, device="cuda")
        self.talker = Stack(self.weights, "model.", config, prompt + frames)
        self.predictor = Stack(self.weights, "code_predictor.model.", config["code_predictor_config"], len(self.codes))
        self.penalties = torch.ones(1, config["vocab_size"], device="cuda")
        self.bans = torch.zeros_like(self.penalties)
        self.bans[:, config["code_predictor_config"]["vocab_size"] :] = -torch.inf

        embedded = self.weights["model.codec_embedding.weight"][:prompt]
        self.talker(embedded[:-1], self.talker.places[: prompt - 1])
        self.input = embedded[-1:].clone()
        self.position = torch.tensor([prompt - 1], device="cuda")

    def sample(self, logits: Tensor) -> Tensor:
        if self.temperature == 0:
            return logits.argmax(-1)
        best, ids = (logits.float() / self.temperature).topk(50)
        return ids.gather(1, (best.softmax(-1) / torch.empty_like(best).exponential_()).argmax(-1, keepdim=True))[0]

    def step(self) -> None:
        weights = self.weights
        state = self.talker(self.input, self.position)
        logits = functional.linear(state, weights["codec_head.weight"]).float()
        codes = [self.sample(torch.where(logits > 0, logits / self.penalties, logits * self.penalties) + self.bans)]
        self.penalties.index_fill_(1, codes[0], 1.05)
        embeddings = [weights["model.codec_embedding.weight"][codes[0]]]
        for i in range(len(self.codes) - 1):
            x = torch.cat((state, embeddings[0])) if i == 0 else embeddings[-1]
            projection = "code_predictor.small_to_mtp_projection"
            x = functional.linear(x, weights[f"{projection}.weight"], weights[f"{projection}.bias"])
            x = self.predictor(x, self.predictor.places[i + 2 - len(x) : i + 2], length=i + 2)
            codes.append(self.sample(functional.linear(x, weights[f"code_predictor.lm_head.{i}.weight"])))
            embeddings.append(weights[f"code_predictor.model.codec_embedding.{i}.weight"][codes[-1]])
        self.codes.copy_(torch.cat(codes))
        self.input.copy_(torch.cat(embeddings).sum(0, keepdim=True))
        self.position += 1
