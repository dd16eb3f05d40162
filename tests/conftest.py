import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.cgroup import cgroup  # noqa: F401
from support.harness import Perch
from support.marks import IS_ROOT
from support.wine import module_wine, wine  # noqa: F401

# Each file goes to one worker. These take longest, and would leave the other idle at the end.
LONGEST_FILES = ("test_java.py", "test_signal_sampler.py", "test_windows.py", "test_runtimes.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


@contextmanager
def perch_in_new_folder(ordinary=False):
    # Not pytest's own folders, which only their owner can enter.
    folder = Path(tempfile.mkdtemp(prefix="perch-test-"))
    folder.chmod(0o755)
    perch = Perch(folder, ordinary)
    try:
        yield perch
    finally:
        perch.close()
        shutil.rmtree(folder)


@pytest.fixture
def perch():
    with perch_in_new_folder() as runner:
        yield runner


@pytest.fixture(scope="module")
def module_perch():
    """For recordings that several tests of one file read."""
    with perch_in_new_folder() as runner:
        yield runner


@pytest.fixture
def ordinary_perch():
    """perch without privileges."""
    with perch_in_new_folder(ordinary=True) as runner:
        yield runner


@pytest.fixture
def root_perch(perch):
    if not IS_ROOT:
        pytest.skip("needs root")
    return perch
