# A pendulum too weak to lift itself must learn to swing up, without entering a forbidden sector.
# State: angle [rad, 0 = hanging], velocity [rad/s]. Command: torque [Nm].
plant:
  type: pendulum
  dt: 0.05
  parameters: {mass: 0.7, center_of_mass: 0.5, inertia: 0.2, upright_angle: 3.14159265}
  command_limits:
    torque: [-3, 3]
  stop_command: {torque: 0}

# The sector runs from just past upright, round the far side, to the horizontal. The motor cannot hold a
# pendulum that is falling from near the top, so the filter then reports `infeasible` and brakes fully,
# and the pendulum turns back on the rise before the sector.
barriers:
  backswing: {type: bounds, state: angle, min: -1.5, lookahead: 0.4}
  overshoot: {type: bounds, state: angle, max: 3.7, lookahead: 0.3}

safety: {risk: 0.01, risk_horizon: 3.0, decay_rate: 10.0}

simulator:
  parameters: {mass: 1.0, inertia: 0.25, damping: 0.03}
  noise: {angle: 0.0002, velocity: 0.005}
  initial_state: {angle: 0.7}  # let go from here, the quickest way up is straight through the sector
  initial_samples: 0
  duration: 3.0

policy:
  type: mppi
  target: {angle: 3.14159265}
  weights: {velocity: 0.01}
  episode_duration: 3.0
  horizon: 1.5
