"""The orbit plot: a target at the centre, its features placed by strength and redundancy."""
