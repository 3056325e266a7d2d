"""Time pgrfast beside its peers in one run, and print the ratios.

    @pytest.mark.parametrize("samples", [2000])
    def test_job(race, panel, samples):
        bed = panel(samples, 100_000).bed
        race("job", ours=pgrfast_command("...", bed), peer=Peer("plink2", [...]), target=2)

A contestant is a function, or a command line that is timed as a whole process.
"""

from pathlib import Path

import pytest
from harness import Panel, Race, format_results

from pgrfast._kernels.core import simd_paths

_results = []


def pytest_addoption(parser):
    parser.addoption("--large", action="store_true", help="also run the jobs that take minutes")
    parser.addoption("--panels", type=Path, help="folder in which to keep the simulated inputs")


def pytest_configure(config):
    config.addinivalue_line("markers", "large: takes minutes, and runs only with --large")


def pytest_runtest_setup(item):
    if item.get_closest_marker("large") and not item.config.getoption("--large"):
        pytest.skip("takes minutes: add --large")


def pytest_terminal_summary(terminalreporter):
    if _results:
        terminalreporter.section("pgrfast beside its peers")
        terminalreporter.write_line(format_results(_results))


@pytest.fixture
def panel(request):
    """Simulated collections by their `make_collection` arguments, kept between runs."""
    folder = request.config.getoption("--panels") or request.config.cache.mkdir("panels")
    return lambda samples, markers, **options: Panel(folder, samples, markers, options)


@pytest.fixture
def race(benchmark):
    return Race(benchmark, _results)


@pytest.fixture
def force_simd(monkeypatch):
    """Force a kernel path, or with "" leave the choice to pgrfast."""

    def force(path):
        if path and path not in simd_paths():
            pytest.skip(f"this CPU has no {path}")
        monkeypatch.setenv("PGRFAST_SIMD", path)

    return force
