"""Random Qwen3-TTS checkpoints in the layouts of the published repositories."""
