import random
from types import SimpleNamespace

import numpy as np
import pytest

TOPICS = ["ball", "bank", "soup"]


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A made-up language. Words such as ball7x have like vectors, and texts use those numbered below 40."""
    rng = np.random.default_rng(0)
    centres = dict(zip(TOPICS, np.eye(8), strict=False)) | {"plain": np.zeros(8)}
    table = {f"{name}{n}x": centre + 0.3 * rng.normal(size=8) for n in range(60) for name, centre in centres.items()}
    lines = [" ".join([word, *map("{:.4f}".format, vector)]) for word, vector in table.items()]
    (path := tmp_path_factory.mktemp("vectors") / "toy.vec").write_text("\n".join([f"{len(lines)} 8", *lines]), "utf-8")

    def corpus(seed, documents, numbers=range(40)):
        draw, labels = random.Random(seed), [TOPICS[row % 3] for row in range(documents)]
        kinds = ([label] * 3 + ["plain"] * 2 for label in labels)
        return [" ".join(f"{kind}{draw.choice(numbers)}x" for kind in each) for each in kinds], labels

    return SimpleNamespace(path=path, lines=lines, table=table, corpus=corpus)
