import pytest

from tests.sweeps.driver import Driver


@pytest.fixture
def driver(tmp_path):
    driver = Driver(tmp_path)
    yield driver
    driver.stop()
