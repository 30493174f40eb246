"""The simulated stack, with a policy that learns its task over episodes.

ros2 launch safelin_ros learn.launch.py scenario:=swing_up episodes:=10
"""

from safelin_ros.ros.launching import describe


def generate_launch_description():
    return describe(scenario="swing_up", episodes="0")
