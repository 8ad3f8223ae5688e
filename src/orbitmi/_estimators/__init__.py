"""Which estimator fits these arguments."""
