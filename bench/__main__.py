from tools.checkout import run_suite

run_suite(
    "bench",
    [
        "startup",
        "server",
        "cluster",
        "speech_server",
        "text",
        "piper",
        "book",
        "cpu_kernels",
        "qwen3_tts",
        "cpu_streams",
        "voices",
        "cuda_frame",
        "cuda_streams",
        "vibevoice",
        "video",
        "video_pipelines",
        "video_quantized",
        "video_loading",
        "video_fits",
        "image",
        "whisper",
    ],
)
