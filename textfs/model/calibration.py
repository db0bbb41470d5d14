from textfs.model.heads import Calibration  # noqa: F401  SHIM
from textfs.model.heads import SetCalibration  # noqa: F401  SHIM
