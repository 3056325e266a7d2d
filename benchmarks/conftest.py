"""Time pgrfast beside its peers in one run, and print the ratios.

    @pytest.mark.parametrize("samples", [2000])
    def test_job(race, panel, samples):
        bed = panel(samples, 100_000).bed
        race("job", ours=pgrfast_command("...", bed), peer=Peer("plink2", [...]), target=2)

A contestant is a function, or a command line that is timed as a whole process.
"""

import tempfile
from pathlib import Path

import pytest
from harness import Panel, Race, Survey, format_results

from pgrfast._kernels.core import simd_paths

_results = []
_survey = Survey()


def pytest_addoption(parser):
    parser.addoption("--large", action="store_true", help="also run the jobs that take minutes")
    parser.addoption("--survey", action="store_true", help="also time everything on many inputs")
    parser.addoption("--panels", type=Path, help="folder in which to keep the simulated inputs")


def pytest_configure(config):
    config.addinivalue_line("markers", "large: takes minutes, and runs only with --large")
    config.addinivalue_line("markers", "survey: has no peer, and runs only with --survey")


def pytest_runtest_setup(item):
    for slow in ("large", "survey"):
        if item.get_closest_marker(slow) and not item.config.getoption(slow):
            pytest.skip(f"takes minutes: add --{slow}")


def pytest_terminal_summary(terminalreporter):
    if _results:
        terminalreporter.section("pgrfast beside its peers")
        terminalreporter.write_line(format_results(_results))
    for title, table in _survey.tables():
        terminalreporter.section(title)
        terminalreporter.write_line(table)


@pytest.fixture
def panel(request):
    """Simulated collections by their `make_collection` arguments, kept between runs."""
    folder = request.config.getoption("--panels") or request.config.cache.mkdir("panels")
    return lambda samples, markers, **options: Panel(folder, samples, markers, options)


@pytest.fixture(scope="session")
def scratch():
    """One folder for large output, so that it is overwritten and does not outlive the run."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def race(benchmark):
    return Race(benchmark, _results)


@pytest.fixture
def survey():
    return _survey


@pytest.fixture
def force_simd(monkeypatch):
    """Force a kernel path, or with "" leave the choice to pgrfast."""

    def force(path):
        if path and path not in simd_paths():
            pytest.skip(f"this CPU has no {path}")
        monkeypatch.setenv("PGRFAST_SIMD", path)

    return force
