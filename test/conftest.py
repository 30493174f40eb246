"""Settings that every test needs before NumPy or rclpy is imported."""

import os

from safelin_ros.threads import use_one_thread

use_one_thread()
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
