"""What LTX Desktop's client expects of each answer, restated. Nothing may be added to an object or left out of it.

KINEVOX_DESKTOP_OPENAPI may name the application's own OpenAPI files, between colons. Every answer is then held to each
of them that has its operation, too.
"""

import json
import os
from collections import Counter
from pathlib import Path

import jsonschema_rs

TEXT, FLAG, WHOLE, NUMBER, NULL = ({"type": name} for name in ("string", "boolean", "integer", "number", "null"))
ANY_OBJECT = {"type": "object"}


def record(**members):
    return {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}


def word(*words):
    return {"enum": list(words)}


def either(*schemas):
    return {"anyOf": list(schemas)}


def maybe(schema):
    return either(schema, NULL)


def many(schema):
    return {"type": "array", "items": schema}


def table(keys, values):
    return {"type": "object", "propertyNames": keys, "additionalProperties": values}


def matching(pattern):
    return {"type": "string", "pattern": f"^{pattern}$"}


def output(prefix, extension):
    return matching(rf"/.*/outputs/{prefix}_\d{{8}}_\d{{6}}_[0-9a-f]{{8}}\.{extension}")


CHECKPOINTS = [
    "ltx-2.3-22b-distilled",
    "ltx-2.3-22b-distilled-1.1",
    "ltx-2.3-spatial-upscaler-x2-1.0",
    "ltx-2.3-spatial-upscaler-x2-1.1",
    "ltx-2.3-22b-ic-lora-union-control-ref0.5",
    "ltx-2.5-22b-distilled",
    "ltx-2.5-spatial-upscaler-x2-1.0",
    "ltx-2.5-video-vae",
    "ltx-2.5-video-vae-conv",
    "ltx-2.5-audio-vae",
    "ltx-2.5-duration-head",
    "dpt-hybrid-midas",
    "yolox-l-torchscript",
    "dw-ll-ucoco-384-bs5",
    "gemma-3-12b-it-qat-q4_0-unquantized",
    "gemma4-12b-with-proj-ltx-2.5",
    "gemma-4-e2b-it",
    "z-image-turbo",
]
CHECKPOINT = word(*CHECKPOINTS)
VERSION = word("ltx-2.5-22b-distilled", "ltx-2.3-22b-distilled-1.1", "ltx-2.3-22b-distilled")
ENGINE = word("torch", "mlx", "cloud")
SESSION = matching("[0-9a-f]{32}")
PERCENT = {"type": "number", "minimum": 0, "maximum": 99}
TIME = matching(r"\d{4}-\d\d-\d\dT[\d:.]+Z")

ERROR = record(code=matching("[A-Z0-9]+(_[A-Z0-9]+)*"), message=matching(r"[\s\S]+"))
OK = record(status=word("ok"))
CANCELLED = record(status=word("cancelled"))
GPU = record(name=TEXT, vram=WHOLE, vramUsed=WHOLE)

LENGTHS = table(
    word("540p", "720p", "1080p", "1440p", "2160p"),
    record(fps_to_durations=table(word("24", "25", "48", "50"), many(word(2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20)))),
)
ABILITIES = ("t2v", "i2v", "a2v", "ic_lora", "retake", "extend", "user_loras", "camera_motion", "auto_duration")
OFFER = record(
    pipeline=word("fast", "pro", "fast-2.5", "pro-2.5"),
    spec=record(
        display_name=TEXT,
        supported_resolutions_durations=LENGTHS,
        a2v_supported_resolutions_durations=maybe(LENGTHS),
        capabilities=record(**dict.fromkeys(ABILITIES, FLAG)),
    ),
)

LORA = {
    "id": TEXT,
    "name": TEXT,
    "description": TEXT,
    "download": record(repo_id=TEXT, variants=many(record(id=TEXT, label=TEXT, filename=TEXT, size_bytes=WHOLE))),
    "requires_hf_login": FLAG,
    "input": maybe(record(kind=word("image", "video"), optional=FLAG)),
    "instructions": many(ANY_OBJECT),
    "license": maybe(ANY_OBJECT),
    "author": maybe(ANY_OBJECT),
    "media": NULL,
    "created_at": maybe(TEXT),
    "base_model": maybe(TEXT),
    "supported_models": many(word("LTX-2.3", "LTX-2.5")),
    "tags": many(TEXT),
    "trigger": maybe(TEXT),
    "trigger_placement": word("first_token", "anywhere", None),
    "prompt_template": maybe(ANY_OBJECT),
    "enhancement_examples": many(TEXT),
    "recommended_strength": maybe(NUMBER),
    "allows_empty_prompt": FLAG,
}
IC_LORA = LORA | {
    "preprocessing": many(ANY_OBJECT),
    "allows_reference_image": FLAG,
    "controls": many(ANY_OBJECT),
    "default_settings": record(
        skip_stage_2=FLAG,
        use_lora_in_stage_2=FLAG,
        resolution_factor=NUMBER,
        audio_mode=word("source", "generated", "off"),
        lora_strength=NUMBER,
        conditioning_strength=NUMBER,
    ),
}


def clip(prefix, **more):
    return either(record(status=word("complete"), video_path=output(prefix, "mp4"), **more), CANCELLED)


def library(kind, entry):
    item = record(**{kind: record(**entry)}, downloaded=FLAG, downloaded_variant_ids=many(TEXT))
    return record(**{f"{kind}s": many(item)})


SWITCHES = (
    "useTorchCompile diffusionStageCacheEnabled hasLtxApiKey hasFalApiKey hasGeminiApiKey useLocalTextEncoder "
    "userPrefersLtxApiVideoGenerations userPrefersFalApiImageGenerations promptEnhancerEnabledT2V "
    "promptEnhancerEnabledI2V seedLocked useConvVae"
)

REFUSED = False  # The schema of a success that never comes.

# The 42 operations of version 1.2.5.
OPERATIONS = {
    "GET /health": record(
        status=word("ok"),
        models_loaded=FLAG,
        active_model=word("fast", None),
        gpu_info=GPU,
        sage_attention=FLAG,
        models_status=many(record(id=word("fast"), name=TEXT, loaded=FLAG, downloaded=FLAG)),
    ),
    "GET /api/gpu-info": record(
        cuda_available=FLAG,
        mps_available=FLAG,
        gpu_available=FLAG,
        gpu_name=maybe(TEXT),
        vram_gb=maybe(WHOLE),
        gpu_info=GPU,
    ),
    "GET /api/gpu-info/mps": record(
        available=FLAG, allocated_mib=maybe(WHOLE), driver_mib=maybe(WHOLE), recommended_max_mib=maybe(WHOLE)
    ),
    "GET /api/runtime-policy": record(
        force_api_generations=word(False),
        fast_video_engine_preference=word("auto", "torch", "mlx"),
        auto_fast_video_engine=ENGINE,
        auto_selection_reason=TEXT,
        execution_mode=word("eager", "low_ram", "unsupported"),
        automatic_tiling=FLAG,
        mlx_model_source=TEXT,
        mlx_model_variant=word("bf16", "q8"),
        quality_warning=maybe(TEXT),
        provenance=many(record(component=TEXT, version=TEXT, revision=maybe(TEXT), source=TEXT)),
        capability_engines=table(TEXT, ENGINE),
    ),
    "POST /api/system/shutdown": record(status=word("shutting_down")),
    "GET /api/settings": record(
        **dict.fromkeys(SWITCHES.split(), FLAG),
        promptCacheSize=WHOLE,
        promptEnhancerProviderPreference=word("local", "api", None),
        geminiModel=TEXT,
        lockedSeed=WHOLE,
        modelsDir=TEXT,
        activeLtxModelId=maybe(VERSION),
    ),
    "POST /api/settings": OK,
    "GET /api/settings/gemini-models": REFUSED,
    "GET /api/generation/progress": record(
        status=word("idle", "running", "complete", "cancelled", "error"),
        phase=TEXT,
        progress={"type": "integer", "minimum": 0, "maximum": 100},
        currentStep=maybe(WHOLE),
        totalSteps=maybe(WHOLE),
        result=either(TEXT, many(TEXT), NULL),
        id=maybe(matching("[0-9a-f]{8}")),
        cancellable=FLAG,
    ),
    "POST /api/generate/cancel": either(
        record(status=word("cancelling"), id=matching("(pending|[0-9a-f]{8})")),
        record(status=word("no_active_generation")),
    ),
    "GET /api/generate/models-specs": record(local_models=many(OFFER), api_models=many(OFFER)),
    "POST /api/generate": clip("ltx2_video", resolved_width=WHOLE, resolved_height=WHOLE),
    "POST /api/retake": clip("retake"),
    "POST /api/extend": clip("extend"),
    "POST /api/generate-image": either(
        record(status=word("complete"), image_paths=many(output("zit_(image|edit)", "png"))), CANCELLED
    ),
    "POST /api/ic-lora/generate": clip("ic_lora"),
    "POST /api/ic-lora/extract-conditioning": record(
        conditioning=matching("data:image/jpeg;base64,.+"),
        original=matching("data:image/jpeg;base64,.+"),
        conditioning_type=word("canny", "depth"),
        frame_time=NUMBER,
    ),
    "POST /api/enhance-prompt": record(enhancedPrompt=TEXT),
    "POST /api/suggest-gap-prompt": REFUSED,
    "GET /api/models": record(
        models=many(
            record(path=TEXT, name=TEXT, kind=word("safetensors"), size_bytes=WHOLE, is_lora=FLAG, is_ic_lora=FLAG)
        )
    ),
    "GET /api/models/ltx-recommendation": either(
        OK, record(status=word("download"), cps_to_download=many(CHECKPOINT), optional_cp_ids=many(CHECKPOINT))
    ),
    "GET /api/models/img-gen-recommendation": record(cp_to_download=maybe(CHECKPOINT)),
    "GET /api/models/ltx-ic-lora-recommendation": record(cps_to_download=many(CHECKPOINT), supported=FLAG),
    "GET /api/models/text-encoder-recommendation": record(
        cp_to_download=maybe(CHECKPOINT),
        expected_size_bytes=WHOLE,
        expected_size_gb=NUMBER,
        api_encoding_supported=FLAG,
        ltx_version_label=TEXT,
        local_enhancement_supported=FLAG,
        local_enhancer_cp=maybe(CHECKPOINT),
        local_enhancer_expected_size_gb=maybe(NUMBER),
        active_local_enhancer_cp=maybe(CHECKPOINT),
    ),
    "GET /api/models/ltx-versions": record(
        versions=many(
            record(
                model_id=VERSION,
                label=TEXT,
                model_cp=CHECKPOINT,
                size_bytes=WHOLE,
                installed=FLAG,
                active=FLAG,
                is_newest=FLAG,
                cps_to_download=many(CHECKPOINT),
            )
        )
    ),
    "POST /api/models/active-ltx-model": OK,
    "POST /api/models/describe": record(
        checkpoints=many(
            record(
                cp_id=CHECKPOINT,
                name=TEXT,
                role=word("base", "upscaler", "text_encoder", "vae", "image", "support"),
                size_bytes=WHOLE,
                downloaded=FLAG,
            )
        )
    ),
    "POST /api/models/check-access": record(access=table(TEXT, word("authorized", "not_authorized"))),
    "POST /api/models/download": record(status=word("started"), message=TEXT, sessionId=SESSION),
    "GET /api/models/download/active": record(session_id=maybe(SESSION), cp_ids=many(CHECKPOINT)),
    "GET /api/models/download/progress": either(
        record(status=word("complete")),
        record(status=word("error"), error=TEXT),
        record(
            status=word("downloading"),
            current_downloading_file=maybe(CHECKPOINT),
            current_file_progress=PERCENT,
            total_progress=PERCENT,
            total_downloaded_bytes=WHOLE,
            expected_total_bytes=WHOLE,
            completed_files=many(CHECKPOINT),
            all_files=many(CHECKPOINT),
            error=NULL,
            speed_bytes_per_sec=NUMBER,
        ),
    ),
    "DELETE /api/models/delete": OK,
    "GET /api/loras": library("lora", LORA),
    "POST /api/loras/download": REFUSED,
    "GET /api/loras/download/progress": REFUSED,
    "GET /api/ic-loras": library("ic_lora", IC_LORA),
    "POST /api/ic-loras/download": REFUSED,
    "GET /api/ic-loras/download/progress": REFUSED,
    "POST /api/auth/huggingface/login": REFUSED,
    "GET /api/auth/huggingface/callback": TEXT,  # A page, which says that sign-in is not offered.
    "GET /api/auth/huggingface/status": record(status=word("authenticated", "not_authenticated")),
    "POST /api/auth/huggingface/logout": record(status=word("logged_out")),
}

# What only its unmerged extension has.
EXTENSION = {
    "GET /api/runtime-telemetry": record(
        sampled_at=TIME,
        active_engine=maybe(ENGINE),
        active_pipeline=maybe(TEXT),
        **dict.fromkeys(("process_rss_mib", "system_total_mib", "system_available_mib"), WHOLE),
        **dict.fromkeys(("mlx_active_mib", "mlx_cache_mib", "mlx_peak_mib"), maybe(WHOLE)),
        **dict.fromkeys(("mps_allocated_mib", "mps_driver_mib", "mps_recommended_max_mib"), maybe(WHOLE)),
        mlx_profile_status=word("running", "success", "error", "cancelled", None),
        mlx_profile_phase=maybe(TEXT),
        mlx_profile_path=maybe(TEXT),
        mlx_profile_sampled_at=maybe(TIME),
        mlx_runtime_identity=maybe(ANY_OBJECT),
        local_metal_lease_status=word("idle", "waiting", "held"),
        local_metal_lease_reason=maybe(TEXT),
        local_metal_lease_waited_seconds=NUMBER,
        local_metal_lease_owner=maybe(ANY_OBJECT),
    )
}

THEIR_FILES = {
    Path(name).name: json.loads(Path(name).read_text())
    for name in os.environ.get("KINEVOX_DESKTOP_OPENAPI", "").split(":")
    if name
}

checked = Counter()  # Answers, by the file that they were held to and their operation.


def check(method, response):
    """Gives the body, once it has met the schemas of its operation and status."""
    path, status = response.url.path, response.status_code
    media_type = response.headers["content-type"].split(";")[0]
    body = response.json() if media_type == "application/json" else response.text
    operation = f"{method} {path}"
    jsonschema_rs.validate(ERROR if status >= 400 else (OPERATIONS | EXTENSION)[operation], body)
    for name, document in THEIR_FILES.items():
        if answers := document["paths"].get(path, {}).get(method.lower(), {}).get("responses"):
            answer = answers.get(str(status)) or answers[f"{status // 100}XX"]
            schema = answer["content"][media_type]["schema"]
            jsonschema_rs.validate(schema | {"components": document["components"]}, body)
            checked[name, operation] += 1
    return body
