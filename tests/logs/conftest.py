import pytest

from tests.logs.reading import Reader
from tests.rig import running_rig
from tui.cluster.link import Link
from tui.settings import Cluster


@pytest.fixture(scope="package")
def link():
    """A real relay on this machine. It keeps nothing between requests, so tests can share it."""
    with Link("here", Cluster()) as opened:
        yield opened


@pytest.fixture
def reader(link, tmp_path):
    made = Reader(link, tmp_path)
    yield made
    made.close()


@pytest.fixture(scope="package")
def shared_rig():
    with running_rig() as rig:
        rig.configure_sshd("MaxSessions 2")
        yield rig
