# A seven-joint arm in MuJoCo, under random full-speed commands, between a table and a lamp.
# Needs the `arm` and `mujoco` extras. The joints answer more slowly than believed, and shake each other.
plant:
  type: joint_group
  dt: 0.01
  urdf: mujoco_arm.urdf
  joints: [turret, shoulder, upper_roll, elbow, forearm_roll, wrist_pitch, tool_roll]
  parameters: {response_time: 0.03}
  command_rate_limits:  # [rad/s^2]
    {turret: 10, shoulder: 10, upper_roll: 10, elbow: 10, forearm_roll: 15, wrist_pitch: 15, tool_roll: 15}

barriers:
  joints: {type: joint_limits}
  table:
    type: workspace
    spheres:  # link: a radius around its origin, or [x, y, z, radius] in its frame
      upper_sleeve: [[0, 0, 0, 0.07], [0, 0, 0.1, 0.07]]
      forearm: [[0, 0, 0, 0.07], [0, 0, 0.1, 0.07]]
      wrist: [[0, 0, 0, 0.06], [0, 0, 0.1, 0.06]]
      hand: 0.06
      flange: [[0, 0, 0, 0.05], [0, 0, 0.05, 0.04]]
      tool: 0.04
    planes: [[0, 0, 1, 0]]              # the table top
    obstacles: [[0.0, 0.6, 0.5, 0.12]]  # the lamp: x, y, z, radius

safety: {risk: 0.01, risk_horizon: 60.0}

simulator:
  type: mujoco
  mjcf: mujoco_arm.xml
  parameters: {mass_scale: 1.0, strength_scale: 1.0}  # multiply the values in that file
  initial_samples: 0  # no model file: it starts from the prior
  duration: 30.0

policy: {type: random, full_scale: true, hold: 1.0}
