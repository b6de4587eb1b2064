"""Random checkpoints of DPT-Hybrid, the depth model."""
