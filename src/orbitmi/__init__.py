"""Fast, exact mutual information for large, messy tables."""
