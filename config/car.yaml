# A small car, defined in car.py beside this file, that is driven at random and must not skid.
# State: speed [m/s], yaw_rate [rad/s]. Command: throttle, steering [shares of full scale].
plant:
  type: car:Car
  dt: 0.1
  command_limits:
    throttle: [-0.6, 0.6]
    steering: [-1, 1]
  stop_command: {throttle: 0, steering: 0}

barriers:
  speed: {type: bounds, state: speed, min: -0.5, max: 2.0}
  grip: {type: car:Grip, limit: 4.0}

simulator:
  parameters: {force: 14.0, drag: 1.2, lock: 0.36}
  noise: {speed: 0.01, yaw_rate: 0.03}
  duration: 30.0

policy:
  type: random
  hold: 2.0
  full_scale: true
