plant:
  type: diff_drive
  dt: 0.05
  parameters: {response_time: 0.15}
  command_limits:
    linear: [-0.3, 0.8]
    angular: [-1.5, 1.5]
barriers:
  end: {type: bounds, state: x, max: 30}
simulator:
  parameters: {response_time: 0.4}
  noise: {speed: 0.002, yaw_rate: 0.004}
  faults: {delay: 0.1}
policy: {type: random}
