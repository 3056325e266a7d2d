"""Fixtures for all tests."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from pgrfast._kernels.core import simd_paths
from pgrfast.cli import cli

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background jobs ignore Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    if "outside" in getattr(item, "fixturenames", ()):
        item.add_marker("outside")


@pytest.fixture(params=simd_paths())
def simd(request, monkeypatch):
    """Run the test once on each kernel path that this CPU has."""
    monkeypatch.setenv("PGRFAST_SIMD", request.param)
    return request.param


@pytest.fixture(scope="session")
def real_data():
    """The folder of public panels, which are not ours to distribute."""
    if not REAL_DATA.is_dir():
        pytest.skip("the public panels are not beside this checkout")
    return REAL_DATA


@pytest.fixture(scope="session")
def outside():
    """Run another program and return what it printed; skip the test if it is not installed."""

    def run(program, *arguments):
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed")
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def r_script(outside):
    """Run R code that needs `package`, and return what it printed."""

    def run(package, code):
        check = f"if (!requireNamespace('{package}', quietly=TRUE)) {{cat('absent'); quit()}}"
        printed = outside("Rscript", "-e", check, "-e", f"library({package})", "-e", code)
        if printed == "absent":
            pytest.skip(f"the R package {package} is not installed")
        return printed

    return run


@pytest.fixture
def pgrfast_cli():
    """Run a command in this process. Anything but a clean exit or a message is raised."""

    def run(*arguments):
        return CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False)

    return run
