import pytest
import without_polars
from fourfold import _core
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("checks")

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    # The fixtures below hold for every example, and no test may depend on the clock.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
# For a longer search: pytest --hypothesis-profile=thorough
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False
)
settings.load_profile("quick")

THREAD_COUNTS = (1, 2, 3, 7)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with without_polars.stand_in():
        return (yield)


@pytest.fixture
def set_cpu_level():
    yield _core.set_cpu_level
    _core.set_cpu_level(_core.cpu_levels()[-1])


@pytest.fixture(params=_core.cpu_levels())
def cpu_level(request, set_cpu_level):
    set_cpu_level(request.param)
    return request.param


@pytest.fixture(params=THREAD_COUNTS, ids="{}threads".format)
def threads(request, monkeypatch):
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", str(request.param))
    return request.param


@pytest.fixture
def on_every_machine(set_cpu_level, monkeypatch):
    """Call a function at each CPU level and thread count, and return the results by setting."""

    def run(function):
        results = {}
        for level in _core.cpu_levels():
            set_cpu_level(level)
            for count in THREAD_COUNTS:
                monkeypatch.setenv("FOURFOLD_NUM_THREADS", str(count))
                results[level, count] = function()
        return results

    return run
