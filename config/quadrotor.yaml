# A planar quadrotor, defined in quadrotor.py beside this file, that is flown at random inside a box.
# It is heavier than believed, reads its state with noise, and acts a tick late.
plant:
  type: quadrotor:Quadrotor
  dt: 0.05
  command_limits:
    thrust: [0, 10]
    torque: [-0.3, 0.3]
  stop_command: {thrust: 0, torque: 0}

barriers:
  walls: {type: bounds, state: x, min: -3, max: 3}
  height: {type: bounds, state: z, min: -1, max: 1}

simulator:
  parameters: {mass: 0.6, inertia: 0.008, drag: 0.1}
  noise: {vx: 0.003, vz: 0.003, spin: 0.01}
  faults:
    delay: 0.05
    sensor_noise: {x: 0.001, z: 0.001, tilt: 0.001, vx: 0.01, vz: 0.01, spin: 0.02}
  duration: 20.0

policy: {type: random, hold: 2.0}
