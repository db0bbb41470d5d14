from textfs.training.calibration import fit_calibration  # noqa: F401  SHIM
