import shutil

import pytest

from tests.runs.conftest import shared_rig, slurm, stand_in  # noqa: F401
from tests.ui.driver import SAMPLES


@pytest.fixture
def samples(tmp_path):
    """A copy of the sample checkout, to edit."""
    return shutil.copytree(SAMPLES, tmp_path / "checkout")
