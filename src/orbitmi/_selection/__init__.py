"""Which columns to keep, given those already kept."""
