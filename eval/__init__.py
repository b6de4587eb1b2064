"""Checks against the reference implementations on real weights and at real size."""
