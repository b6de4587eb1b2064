from tools.checkout import run_suite

<<<<<<< HEAD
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
        "cuda_frame",
        "vibevoice",
        "video",
    ],
)
=======
run_suite("bench", ["startup", "text", "piper", "cpu_kernels", "qwen3_tts", "voices", "cuda_frame", "vibevoice", "video"])
>>>>>>> edb4984 (Serve saved voices over HTTP)
