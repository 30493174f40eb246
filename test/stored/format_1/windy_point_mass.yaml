plant:
  type: windy_point_mass
  dt: 0.05
  command_limits:
    ax: [-3, 3]
    ay: [-3, 3]
barriers:
  end: {type: bounds, state: x, min: -2, max: 2}
learning:
  features: both
  fourier_count: 10
  fourier_inputs: [x, y]
simulator:
  parameters: {gain: 0.8, drag: 0.3, wind_x: 0.3}
  noise: {vx: 0.003, vy: 0.003}
policy: {type: random}
