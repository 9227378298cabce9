import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's data that the checks against published results need."""
    folder = os.environ.get("SKINLAB_REFERENCE_DATA")
    if not folder:
        pytest.skip("SKINLAB_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder)
