# A template for a real differential drive with odometry and a lidar. Copy it, and check every value.
plant:
  type: diff_drive
  dt: 0.05  # the odometry's period [s]: 0.0333 at 30 Hz. Above 50 Hz, a multiple of it.
  parameters: {response_time: 0.3}  # a hint at the lag from command to speed [s]
  command_limits:
    linear: [-0.2, 0.5]  # [m/s]
    angular: [-1.5, 1.5]  # [rad/s]

barriers:
  lidar:
    type: scan
    robot_radius: 0.22  # of a circle about the turning centre that holds the whole robot [m]
    # footprint: [[0.4, 0.25], [-0.4, 0.25], [-0.4, -0.25], [0.4, -0.25]]  # in place of robot_radius [m]
    clearance: 0.05  # for range noise and the gaps between beams [m]
    # sensor_pose: [0.0, 0.0, 0.0]  # x, y, yaw on the robot; required where /tf_static does not give it
    # sensor_inverted: true
    # obstacle_speed: 1.2  # be at rest before a walking person arrives [m/s]

safety:
  risk: 0.01
  risk_horizon: 60.0
  state_timeout: 0.25  # at least three odometry periods [s]
  scan_timeout: 0.5  # at least two scan periods [s]
  command_timeout: 0.5

ros:
  topics: {state: odom, scan: scan, nominal_command: cmd_vel_nominal, command: cmd_vel}
  nominal_command_type: Twist  # what Nav2, teleop or your mux sends
  command_type: Twist  # or TwistStamped: what the drive takes; `ros2 topic info /cmd_vel` shows it
