# A cart-pole must learn to swing its pole up and balance it, on a short rail.
# State: position [m], angle [rad, 0 = upright], velocity [m/s], angular_velocity [rad/s]. Command: force [N].
plant:
  type: cart_pole
  dt: 0.04
  parameters: {cart_mass: 0.8, pole_mass: 0.1, length: 0.35}
  command_limits:
    force: [-20, 20]
  stop_command: {force: 0}

barriers:
  rail: {type: bounds, state: position, min: -0.6, max: 0.6}

# The quickest swing needs the whole rail, and the one-step condition would slow the cart long before its end.
safety: {certificate: braking, risk: 0.01, risk_horizon: 4.0, decay_rate: 12.0}

simulator:
  parameters: {cart_mass: 1.1, pole_mass: 0.15, length: 0.5, cart_damping: 0.3, pole_damping: 0.002}
  noise: {position: 0.0001, angle: 0.0002, velocity: 0.002, angular_velocity: 0.005}
  initial_state: {angle: 3.14159265}
  initial_samples: 0
  duration: 4.0

policy:
  type: mppi
  target: {angle: 0}
  weights: {position: 0.1, angular_velocity: 0.005}
  episode_duration: 4.0
  horizon: 1.0
  smoothness: 0.1
  barrier_weight: 1.0
  temperature: 0.025
  replan_steps: 2
