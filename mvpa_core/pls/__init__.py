"""Partial least squares regression of one outcome, its target projection and its validation."""
