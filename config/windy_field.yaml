# A robot must learn to cross a field of pillars and hold a spot, in a wind that varies with position.
# State: x, y [m], vx, vy [m/s]. Command: ax, ay [m/s^2].
plant:
  type: point_mass
  dt: 0.1
  command_limits:
    ax: [-3, 3]
    ay: [-3, 3]
  ranges: {x: [-3, 3], y: [-3, 3]}

barriers:
  pillars:
    type: circles
    circles: [[-0.8, 0.1, 0.5], [0.9, -0.7, 0.4], [0.8, 1.3, 0.4]]  # x, y, radius
    lookahead: 0.75

safety: {risk: 0.01, risk_horizon: 8.0, decay_rate: 10.0}

learning: {features: both, fourier_inputs: [x, y], fourier_count: 60, lengthscale: 0.4, prior_scale: 2.0}

simulator:
  type: windy_point_mass
  parameters: {wind_x: 0.2, swirl: 1.6, vortex_size: 3.0, drag: 0.2}
  noise: {x: 0.0002, y: 0.0002, vx: 0.003, vy: 0.003}
  initial_state: {x: -2.5}
  initial_samples: 0
  duration: 8.0

policy:
  type: mppi
  cost: windy_field:cost  # in windy_field.py, beside this file
  episode_duration: 8.0
  horizon: 1.5
  smoothness: 0.4
  barrier_weight: 1.5
