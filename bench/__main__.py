from tools.checkout import run_suite

run_suite(
    "bench",
    [
        "startup",
        "server",
        "speech_server",
        "text",
        "piper",
        "cpu_kernels",
        "qwen3_tts",
        "voices",
        "cuda_frame",
        "vibevoice",
        "video",
    ],
)
