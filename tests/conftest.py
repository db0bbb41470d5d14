import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["TEXTFS_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def sample():
    """The folder that holds the sample corpus's train/ and test/."""
    return Path(__file__).parents[1] / "corpora" / "sample"


@pytest.fixture(scope="session")
def public_corpora():
    """The folder of unpacked public corpora that TEXTFS_CORPORA names."""
    folder = os.environ.get("TEXTFS_CORPORA")
    if not folder:
        pytest.skip("set TEXTFS_CORPORA to the folder of public corpora")
    return Path(folder)
