"""Thin rclpy shells around the core. Only this folder imports ROS."""
