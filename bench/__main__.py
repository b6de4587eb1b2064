from tools.checkout import run_suite

run_suite("bench", ["startup", "text", "piper", "cpu_kernels", "qwen3_tts", "cuda_frame", "vibevoice", "video"])
