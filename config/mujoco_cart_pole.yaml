# A cart-pole in MuJoCo, 30% heavier than believed and with joint friction, under random full force.
# Needs the `mujoco` extra.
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

safety: {risk: 0.01, risk_horizon: 10.0}

simulator:
  type: mujoco
  mjcf: mujoco_cart_pole.xml
  parameters: {mass_scale: 1.0, friction_scale: 1.0}  # multiply the values in that file
  initial_state: {angle: 3.1416}
  duration: 20.0

policy: {type: random, full_scale: true, hold: 1.0}
