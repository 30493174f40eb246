plant:
  type: joint_group
  dt: 0.01
  joints: [a, b]
  parameters: {response_time: 0.03}
  command_limits:
    a: [-1.5, 1.5]
    b: [-1.5, 1.5]
barriers:
  joints:
    type: joint_limits
    limits:
      a: [-3, 3]
      b: [-3, 3]
simulator:
  parameters: {response_time: 0.06}
policy: {type: random}
