"""Random checkpoints of VibeVoice-Realtime, and a way to run Microsoft's code on them."""
