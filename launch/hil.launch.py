"""One side of a hardware-in-the-loop bench. Set the same ROS_DOMAIN_ID on both.

ros2 launch safelin_ros hil.launch.py scenario:=pendulum side:=plant
"""

from safelin_ros.ros.launching import describe


def generate_launch_description():
    return describe(scenario="pendulum", side=None)
