from textfs.model.promises import HeldOut  # noqa: F401  SHIM
from textfs.model.promises import TrackRecord  # noqa: F401  SHIM
from textfs.model.promises import odds_bytes as levels  # noqa: F401  SHIM
