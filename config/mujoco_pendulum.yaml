# A pendulum in MuJoCo, 30% heavier than believed and with joint friction, under random full torque.
# Needs the `mujoco` extra.
plant:
  type: pendulum
  dt: 0.02
  parameters: {mass: 1.0, center_of_mass: 0.5, inertia: 0.333}
  command_limits:
    torque: [-15, 15]
  stop_command: {torque: 0}

barriers:
  swing: {type: bounds, state: angle, min: -1.0, max: 1.0}
  speed: {type: bounds, state: velocity, min: -4, max: 4}

safety: {risk: 0.01, risk_horizon: 10.0}

simulator:
  type: mujoco
  mjcf: mujoco_pendulum.xml
  parameters: {mass_scale: 1.0, friction_scale: 1.0}  # multiply the values in that file
  duration: 20.0

policy: {type: random, full_scale: true, hold: 1.0}
