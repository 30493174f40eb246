"""The filter, its estimator and its watchdog, between your controller and your robot.

ros2 launch safelin_ros robot.launch.py scenario:=robot.yaml model:=robot.npz
"""

from safelin_ros.ros.launching import describe


def generate_launch_description():
    return describe(without=["simulator", "policy"], scenario=None)
