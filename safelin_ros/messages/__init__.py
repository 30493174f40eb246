"""Messages to arrays and back. Duck-typed, so rclpy's messages and those read from a bag serve alike."""
