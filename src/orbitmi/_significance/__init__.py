"""Nulls, p-values, intervals and bins."""
