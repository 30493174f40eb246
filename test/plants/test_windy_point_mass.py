import numpy as np

from safelin_ros.plants.settings import PlantSettings
from safelin_ros.plants.windy_point_mass import WindyPointMass


def test_the_wind_circles_each_vortex_and_is_steady_at_its_centre():
    parameters = {"wind_x": 0.5, "swirl": 2.0, "vortex_size": 4.0}
    limits = {"ax": (-1, 1), "ay": (-1, 1)}
    plant = WindyPointMass(PlantSettings(type="", dt=0.1, parameters=parameters, command_limits=limits))
    states = np.array([[2, 2, 0, 0], [2, 0, 0, 0], [4, 2, 0, 0], [2, 4, 0, 0]], np.float32)
    after = plant.step(states, np.zeros((4, 2), np.float32))
    np.testing.assert_allclose(after[:, 2:] / 0.1, [[0.5, 0], [2.5, 0], [0.5, 2], [-1.5, 0]], atol=1e-5)
    assert after.dtype == np.float32
