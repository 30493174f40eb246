plant:
  type: pendulum
  dt: 0.02
  parameters: {mass: 1.0, center_of_mass: 0.5, inertia: 0.333}
  command_limits:
    torque: [-15, 15]
barriers:
  swing: {type: bounds, state: angle, min: -1, max: 1}
  speed: {type: bounds, state: velocity, min: -4, max: 4}
simulator:
  parameters: {mass: 1.4, inertia: 0.5}
  noise: {angle: 0.0005, velocity: 0.02}
  faults: {delay: 0.04}
policy: {type: random}
