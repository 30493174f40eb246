"""A scenario's whole stack against its simulator, on this machine only.

ros2 launch safelin_ros sim.launch.py scenario:=pendulum rqt:=true
"""

from safelin_ros.ros.launching import describe


def generate_launch_description():
    return describe(scenario="pendulum")
