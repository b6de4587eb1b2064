"""Random LTX-2.3 and LTX-2.5 checkpoints, with their text encoders."""
