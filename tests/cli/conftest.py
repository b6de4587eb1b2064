import pytest

from driver import Kinevox


@pytest.fixture
def kinevox(tmp_path):
    driver = Kinevox(tmp_path)
    yield driver
    driver.stop_all()
