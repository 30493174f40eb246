# A cart-pole that is heavier than believed, sent past the end of its rail with the pole hanging.
# State: position [m], angle [rad, 0 = upright], velocity [m/s], angular_velocity [rad/s]. Command: force [N].
plant:
  type: cart_pole
  dt: 0.02
  parameters: {cart_mass: 1.0, pole_mass: 0.1, length: 0.5}
  command_limits:
    force: [-25, 25]
  stop_command: {force: 0}

barriers:
  rail: {type: bounds, state: position, min: -1.0, max: 1.0}
  speed: {type: bounds, state: velocity, min: -2.0, max: 2.0}

safety: {risk: 0.01, risk_horizon: 10.0, decay_rate: 5.0}

simulator:
  parameters: {cart_mass: 1.3, pole_mass: 0.15, length: 0.55, cart_damping: 0.3, pole_damping: 0.01}
  noise: {position: 0.0001, angle: 0.0002, velocity: 0.005, angular_velocity: 0.01}
  initial_state: {angle: 3.1416}

policy:
  type: setpoint
  target: {position: 1.5}
