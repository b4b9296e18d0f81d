"""Validated PLS models, with the words and views that every analysis built on them shares."""
