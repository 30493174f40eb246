"""Runs as rosbag2 recordings, written and read with no ROS installed."""
