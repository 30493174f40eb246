# A 0.9 by 0.5 m base with two 270-degree lidars, in MuJoCo, through a 0.8 m door. Its odometry is its wheels'.
plant:
  type: diff_drive
  dt: 0.05
  command_limits:
    linear: [-0.5, 1.0]
    angular: [-1.5, 1.5]

barriers:
  front:
    type: scan
    topic: scan_front
    footprint: [[0.45, 0.25], [-0.45, 0.25], [-0.45, -0.25], [0.45, -0.25]]
    sensor_pose: [0.45, 0.25, 0.7854]
  rear:
    type: scan
    topic: scan_rear
    footprint: [[0.45, 0.25], [-0.45, 0.25], [-0.45, -0.25], [0.45, -0.25]]
    sensor_pose: [-0.45, -0.25, -2.3562]

ros:
  topics: {state: odom, nominal_command: cmd_vel_nominal, command: cmd_vel}

simulator:
  type: mujoco
  mjcf: mujoco_base.xml
  duration: 14.0
  initial_samples: 0
  faults: {delay: 0.05}
  world:
    lidar: {field_of_view: 4.712, beams: 540, range_min: 0.02, noise: 0.01}
    walls: [[-2, -2, 7, -2], [7, -2, 7, 2], [7, 2, -2, 2], [-2, 2, -2, -2], [4, 0.4, 4, 2], [4, -0.4, 4, -2]]

policy:
  type: setpoint
  target: {x: 9.0, y: 0.0}  # beyond the far wall
