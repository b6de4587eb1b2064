"""Random Z-Image-Turbo checkpoints, in diffusers' layout."""
