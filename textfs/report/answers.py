from textfs.output.answers import AnswerRows as AnswerRows  # noqa: F401  SHIM
from textfs.output.answers import Answers as Answers  # noqa: F401  SHIM
