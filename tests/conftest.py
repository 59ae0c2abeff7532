import os
from pathlib import Path

import pytest
from hypothesis import settings

import ogive

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# Two processes that compile a kernel at once can muddle one cache.
if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / f"numba-{worker}")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and results from R, which may lie beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI, a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def hci(shared):
    return ogive.read(shared / "data/hci_answers.csv", key=shared / "data/hci_key.csv")


@pytest.fixture(scope="session")
def anxiety(shared):
    return ogive.read(shared / "data/anxiety.csv")


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def save(content, name="answers.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save
