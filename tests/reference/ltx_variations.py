"""Stores what the pipelines for footage, sound, LoRAs, control and guidance make with the tiny models.

Extension and distilled audio-to-video are LTX Desktop's, so this also needs `backend` of Lightricks/LTX-Desktop at
bf8bc87 on the path. Files, prompts' embeddings and noise are all stood in for by runs of the pool.
"""

import contextlib
import dataclasses
import importlib
import math
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import torch
from ltx_core.components.guiders import MultiModalGuiderParams
from ltx_core.components.schedulers import LTX2Scheduler
from ltx_core.loader import LTXV_LORA_COMFY_RENAMING_MAP, LoraPathStrengthAndSDOps, fuse_loras
from ltx_core.types import Audio, VideoPixelShape
from ltx_pipeline_common import CPU, frame_values, in_float32, model_paths, sound_values, upscaler_file
from ltx_pipelines import a2vid_two_stage, distilled, ic_lora, iclora_utils, retake, ti2vid_two_stages
from ltx_pipelines.utils import blocks, helpers, media_io
from ltx_pipelines.utils.args import ImageConditioningInput
from ltx_pipelines.utils.constants import LTX_2_3_PARAMS
from ltx_pipelines.utils.types import OffloadMode
from ltx_sampling_common import FPS, POOL, pooled_noise, save

from tools.ltx.lora import write_examples

# Desktop's two pipelines need nothing of its server but the paths, and neither offloading nor tiles.
sys.modules |= {name: mock.MagicMock() for name in ("api_types", "services.interfaces", "services.services_utils")}
sys.modules["services.ltx_pipeline_common"] = SimpleNamespace(
    build_model_paths=lambda paths, *_, **__: paths,
    offload_mode_for_prefetch_count=lambda *_: OffloadMode.NONE,
    resolve_tiling_config=lambda *_, **__: None,
)
desktop_a2v = importlib.import_module("services.a2v_pipeline.distilled_a2v_pipeline")
desktop_retake = importlib.import_module("services.retake_pipeline.ltx_retake_pipeline")

FRAME_STRIDE, SOUND_STRIDE = 401, 61  # Of the values that are stored.
PERIOD = 16381  # A prime, so that no two frames are the same.
CLIP, CONTROLLED, FOOTAGE = (17, 128, 192), (17, 128, 256), (33, 64, 96)  # Frames, height and width.
SPAN = 0.35, 0.75
ADDED = 8
FIRST, LATER = ImageConditioningInput("3", 0, 0.9, 0), ImageConditioningInput("5", 16, 0.6, 0)

# The published scales, but on a block that the tiny model has.
STEPS = 4
VIDEO_GUIDE = dataclasses.replace(LTX_2_3_PARAMS.video_guider_params, stg_blocks=[2])
AUDIO_GUIDE = dataclasses.replace(LTX_2_3_PARAMS.audio_guider_params, stg_blocks=[2])

LORAS = Path(tempfile.mkdtemp())


def pooled(stride, *shape):
    return POOL[torch.arange(math.prod(shape)) * stride % PERIOD].float().reshape(shape)


def pooled_frames(count, height, width, *_):
    return (pooled(7, 1, count, height, width, 3) / 2).permute(0, 4, 1, 2, 3)


def pooled_sound(path, *_):
    """A recording's "path" is its count of samples."""
    return Audio(waveform=pooled(11, 1, int(path), 2).transpose(1, 2) / 8, sampling_rate=16000) if int(path) else None


def pooled_prompts(_, prompts, **__):
    return [
        SimpleNamespace(video_encoding=pooled(13 + i, 1, 11, 32), audio_encoding=pooled(17 + i, 1, 11, 16))
        for i in range(len(prompts))
    ]


def lora(name, strength):
    return LoraPathStrengthAndSDOps(str(LORAS / f"{name}.safetensors"), strength, LTXV_LORA_COMFY_RENAMING_MAP)


def unnoised_if_frozen(spec, *arguments, build=blocks._build_state):
    """The one departure from upstream. Its retake replaces a kept track with noise and only then freezes it, so the
    model is told that noise is clean. Here the track stays clean, as it does in upstream's audio-to-video."""
    return build(dataclasses.replace(spec, noise_scale=0.0) if spec.frozen else spec, *arguments)


STAND_INS = {
    (blocks.PromptEncoder, "__call__"): pooled_prompts,
    (blocks.DurationPredictor, "from_checkpoint"): lambda *_: None,  # Building it would draw from the pool.
    (desktop_retake, "TileSizeConfig"): lambda **_: None,  # Its small tiles only save memory, and change the latent.
    (blocks, "_build_state"): unnoised_if_frozen,
    (fuse_loras, "device_fuse_rule"): lambda *_: fuse_loras.FuseRule(torch.float32, lambda k, w, d, _: {k: w + d}),
    (helpers, "get_videostream_fps"): lambda _: FPS,
    (helpers, "decode_video_from_file"): lambda **_: FOOTAGE[0],
    (iclora_utils, "decode_video_by_frame"): lambda path, frame_cap, **_: min(int(path), frame_cap),
    **{(module, "video_preprocess"): pooled_frames for module in (helpers, iclora_utils)},
    **{(module, "decode_audio_from_file"): pooled_sound for module in (helpers, media_io, a2vid_two_stage)},
    **{
        (m, "get_videostream_metadata"): lambda *_, **__: VideoPixelShape(1, *FOOTAGE, FPS)
        for m in (retake, desktop_retake)
    },
}


def sized(shape):
    return {"prompt": "", "seed": 0, "frame_rate": FPS, "tiling_config": None} | dict(
        zip(("num_frames", "height", "width"), shape, strict=True)
    )


def with_loras(version):
    loras = [lora("style", 0.8), lora("motion", -0.5)]
    pipeline = distilled.DistilledPipeline(model_paths(version), upscaler_file(version), loras, device=CPU)
    return CLIP, *pipeline(**sized(CLIP), images=[])[:2]


def from_sound(version):
    """The sound ends before the clip."""
    pipeline = desktop_a2v.DistilledA2VPipeline(model_paths(version), upscaler_file(version), device=CPU)
    return CLIP, pipeline(**sized(CLIP), images=[FIRST[:3]], audio_path="7000")[0], None


def edit(version, samples=18000, **options):
    pipeline = desktop_retake.LTXRetakePipeline.create(model_paths(version), None, CPU, None)
    frames = FOOTAGE[0] + options.get("extend_frames", 0)
    return (frames, *FOOTAGE[1:]), *pipeline._run(str(samples), "", *SPAN, 0, distilled=True, **options)[:2]


def controlled(version, frames, space, time):
    pipeline = ic_lora.ICLoraPipeline(model_paths(version), upscaler_file(version), [lora("style", 1.0)], device=CPU)
    pipeline.reference_downscale_factor, pipeline.reference_temporal_scale_factor = space, time
    return CONTROLLED, *pipeline(**sized(CONTROLLED), images=[FIRST], video_conditioning=[(str(frames), 0.8)])[:2]


def guided_pipeline(kind, version):
    return kind(model_paths(version), [lora("motion", 1.0)], upscaler_file(version), [lora("style", 0.8)], device=CPU)


def guided(version, video=VIDEO_GUIDE, audio=AUDIO_GUIDE):
    pipeline = guided_pipeline(ti2vid_two_stages.TI2VidTwoStagesPipeline, version)
    guidance = {"num_inference_steps": STEPS, "video_guider_params": video, "audio_guider_params": audio}
    return CLIP, *pipeline(**sized(CLIP), negative_prompt="", images=[FIRST, LATER], **guidance)[:2]


def guided_from_sound(version):
    """The sound goes on after the clip."""
    pipeline = guided_pipeline(a2vid_two_stage.A2VidPipelineTwoStage, version)
    guidance = {"num_inference_steps": STEPS, "video_guider_params": VIDEO_GUIDE}
    return CLIP, pipeline(**sized(CLIP), negative_prompt="", images=[], audio_path="12000", **guidance)[0], None


def guided_retake(version, **options):
    pipeline = retake.RetakePipeline(model_paths(version), [lora("style", 0.8)], device=CPU, distilled=False)
    guidance = {"num_inference_steps": STEPS, "video_guider_params": VIDEO_GUIDE, "audio_guider_params": AUDIO_GUIDE}
    return FOOTAGE, *pipeline("18000", "", *SPAN, 0, tiling_config=None, **guidance, **options)[:2]


CASES = {
    "2.3.loras": with_loras,
    "2.3.from_sound": from_sound,
    "2.5.from_sound": from_sound,
    "2.3.retake": edit,
    "2.5.retake": edit,
    "2.3.retake_picture": lambda version: edit(version, regenerate_audio=False),
    "2.5.retake_picture": lambda version: edit(version, regenerate_audio=False),
    "2.3.retake_sound": lambda version: edit(version, regenerate_video=False),
    "2.3.retake_mute": lambda version: edit(version, samples=0),
    "2.3.extend_end": lambda version: edit(version, extend_frames=ADDED, extend_at="end"),
    "2.3.extend_start": lambda version: edit(version, extend_frames=ADDED, extend_at="start"),
    "2.5.extend_start": lambda version: edit(version, extend_frames=ADDED, extend_at="start"),
    "2.3.control": lambda version: controlled(version, frames=40, space=2, time=2),
    "2.5.control": lambda version: controlled(version, frames=40, space=2, time=2),
    "2.3.short_control": lambda version: controlled(version, frames=12, space=1, time=1),
    "2.3.guided": guided,
    "2.5.guided": guided,
    "2.3.partly_guided": lambda version: guided(
        version, MultiModalGuiderParams(cfg_scale=2), MultiModalGuiderParams(stg_scale=1.5, stg_blocks=[2])
    ),
    "2.3.guided_from_sound": guided_from_sound,
    "2.3.guided_retake": guided_retake,
    "2.3.guided_retake_picture": lambda version: guided_retake(version, regenerate_audio=False),
}


def outputs(name, case):
    with pooled_noise():
        shape, chunks, sound = case(name[:3])
        out = {f"{name}.frames": frame_values(chunks, shape, FRAME_STRIDE)}
    return out | ({f"{name}.sound": sound_values(sound, SOUND_STRIDE)} if sound else {})


with contextlib.ExitStack() as stack:
    stack.enter_context(
        in_float32(a2vid_two_stage, distilled, ic_lora, retake, ti2vid_two_stages, desktop_a2v, desktop_retake)
    )
    for (owner, attribute), stand_in in STAND_INS.items():
        stack.enter_context(mock.patch.object(owner, attribute, stand_in))
    write_examples(LORAS)
    tensors = {f"sigmas.{steps}": LTX2Scheduler().execute(steps) for steps in (2, 30)}
    for name, case in CASES.items():
        tensors |= outputs(name, case)
    save("variations", tensors)
