import itertools

import pytest

from harness import BUILD, ROOT, Run

BUILDS = {"plain": BUILD, "asan": BUILD / "asan", "tsan": BUILD / "tsan"}


def pytest_configure(config):
    config.addinivalue_line("markers", "sanitized: also runs under ASan with UBSan, and TSan")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("sanitized"):
        metafunc.parametrize("build", BUILDS, indirect=True)


@pytest.fixture(autouse=True)
def state_home(tmp_path, monkeypatch):
    """Keeps every test's last run out of the user's home."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def build(request):
    """The build folder under test."""
    return BUILDS[getattr(request, "param", "plain")]


@pytest.fixture
def launch(tmp_path, build):
    """Starts commands under graphsignal-run, and fails the test on any sanitizer report."""
    runs = []
    numbers = itertools.count()
    # The sidecar has no stderr, so reports go to files.
    reports = f"log_path={tmp_path}/sanitizer"
    sanitizers = {
        "ASAN_OPTIONS": f"{reports}:handle_segv=0:handle_abort=0",
        "UBSAN_OPTIONS": f"{reports}:print_stacktrace=1",
        "TSAN_OPTIONS": f"{reports}:die_after_fork=0:atexit_sleep_ms=0:handle_segv=0"
        f":suppressions={ROOT}/tests/tsan.supp",
    }

    def start(*command, options=(), env=None, **popen):
        folder = tmp_path / f"run{next(numbers)}"
        runs.append(Run(folder, command, options, {**sanitizers, **(env or {})}, build, **popen))
        return runs[-1]

    yield start
    for run in runs:
        run.close()
    assert not [report.read_text() for report in tmp_path.glob("sanitizer.*")]
