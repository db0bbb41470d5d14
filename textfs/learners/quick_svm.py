from textfs.learners.descent import descend  # noqa: F401  SHIM
from textfs.learners.svm import signs_and_costs  # noqa: F401  SHIM
