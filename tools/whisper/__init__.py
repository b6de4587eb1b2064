"""Random checkpoints of Whisper."""
