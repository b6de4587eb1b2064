from tools.checkout import run_suite

run_suite("eval", ["piper", "decoder", "qwen3_tts", "vibevoice", "ltx"])
