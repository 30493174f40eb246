"""The loop without ROS, batches, learning runs, `check`, and which nodes make a stack."""
