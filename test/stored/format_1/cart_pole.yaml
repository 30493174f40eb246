plant:
  type: cart_pole
  dt: 0.02
  parameters: {cart_mass: 1.0, pole_mass: 0.1, length: 0.5}
  command_limits:
    force: [-25, 25]
barriers:
  rail: {type: bounds, state: position, min: -1, max: 1}
simulator:
  parameters: {cart_mass: 1.3, pole_damping: 0.01}
  noise: {velocity: 0.005, angular_velocity: 0.01}
  initial_state: {angle: 3.14}
policy: {type: random}
