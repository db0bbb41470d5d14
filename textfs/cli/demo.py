"""textfs demo"""

import textfs
from textfs.cli.terminal import say
from textfs.runtime.display import Table
from textfs.settings import SAMPLE_CORPUS

_TERMS = 300
_NEW_TEXTS = (
    "主队在下半场连进两球，赢下了这场联赛。",
    "央行下调利率之后，银行的贷款明显增加。",
    "医生建议患者按时服药，并定期到医院复查。",
)


def demo() -> None:
    """Train, evaluate and classify on the built-in sample corpus."""
    model = textfs.train(SAMPLE_CORPUS / "train", terms=_TERMS, jobs=1, no_cache=True)
    scores = textfs.evaluate(model, SAMPLE_CORPUS / "test", jobs=1, no_cache=True)
    answers = [
        (answer.label or "-", f"{answer.score or 0:.2f}", ", ".join(term for term, _ in answer.terms[:3]), text)
        for text, answer in zip(_NEW_TEXTS, model.classify(_NEW_TEXTS, explain=True), strict=True)
    ]
    size = f"{model.reading.documents} documents in {len(model.labels)} classes"
    say([f"1. Trained on {size}, and kept {len(model.terms)} terms.", ""])
    say(["2. Scores on held-out documents. The sample is small and model-written: it supports no accuracy claim."])
    say([*scores.summary(), "", "3. New sentences:", Table(["label", "score", "because of", "text"], answers), ""])
    say(["4. The best terms:", model.class_table(), ""])
    say(["Next, with a subfolder per class:  textfs train YOUR_FOLDER -o model.textfs --holdout 0.2"])
    say([f"The sample corpus is in {SAMPLE_CORPUS}"])
