import pytest


@pytest.fixture(scope="module")
def simulation():
    from mhng_ros.sim.simulation import open_simulation

    with open_simulation() as simulation:
        yield simulation
