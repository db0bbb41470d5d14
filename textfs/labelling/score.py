"""How well a model does on the test answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scipy.stats import binomtest

from textfs.labelling.folder import Answer, changed
from textfs.labelling.learner import Labelled
from textfs.model.model import Model
from textfs.model.prediction import Prediction

_CONFIDENCE = 0.9
NO_SCORE = dict.fromkeys(["accuracy", "low", "high"])


def labels_of(prediction: Prediction) -> list[str]:
    return prediction.answer if prediction.labels is not None else list(filter(None, [prediction.label]))


@dataclass(frozen=True)
class Fitted:
    """A model, and what it learned from. It answers each text once, however often it is scored."""

    model: Model
    labelled: Labelled
    _answers: dict[str, list[str]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.labelled.answers)

    def answers(self, texts: Sequence[str]) -> list[list[str]]:
        new = [text for text in texts if text not in self._answers]
        self._answers.update(zip(new, map(labels_of, self.model.classify(new)), strict=True))
        return [self._answers[text] for text in texts]

    def score(self, tests: Sequence[Answer], renamed: Mapping[str, str]) -> dict[str, float | None]:
        """The share of texts that get exactly their labels, with Wilson's interval."""
        if not tests:
            return NO_SCORE
        given = self.answers([test.text for test in tests])
        right = sum(
            set(changed(labels, renamed)) == set(test.labels) for labels, test in zip(given, tests, strict=True)
        )
        low, high = binomtest(right, len(tests)).proportion_ci(_CONFIDENCE, "wilson")
        return {"accuracy": right / len(tests), "low": float(low), "high": float(high)}
