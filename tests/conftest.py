import os
from pathlib import Path

# Tests run side by side, and small matrices gain nothing from threads.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of other people's scans and tables, which is not part of the repository."""
    if not (folder := os.environ.get("NEUROFUSE_TEST_DATA")):
        pytest.skip("NEUROFUSE_TEST_DATA is not set")
    return Path(folder).resolve()
