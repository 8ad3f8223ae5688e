"""Speed, accuracy, calibration and load measurements. Run `python -m bench --help`."""
