from tools.checkout import run_suite

run_suite("eval", ["piper", "speech_server", "decoder", "qwen3_tts", "vibevoice", "ltx"])
