from tools.checkout import run_suite

run_suite(
    "eval", ["piper", "speech_server", "book", "decoder", "qwen3_tts", "vibevoice", "ltx", "whisper", "check", "soak"]
)
