import shutil

import pytest

from neurofuse.frozen.manifest import FORMAT
from tests.frozen.clinic import STORED


@pytest.fixture
def stored(tmp_path):
    """A copy of the stored model and its three new people, in a folder with an awkward name."""
    return shutil.copytree(STORED / f"format-{FORMAT}", tmp_path / "a: {b} é")
