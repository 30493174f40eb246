# A robot crosses a hall again and again, choosing its waypoints, while crowds move from lane to lane.
# State: x, y [m], vx, vy [m/s]. Command: ax, ay [m/s^2].
plant:
  type: point_mass
  dt: 0.1
  command_limits:
    ax: [-3, 3]
    ay: [-3, 3]

barriers:
  pillars:  # no lane is clear in a straight line
    type: circles
    circles: [[3.0, 1.75, 0.3], [3.0, -0.25, 0.3], [3.0, -1.75, 0.3]]  # x, y, radius
    robot_radius: 0.1
    lookahead: 0.7

safety: {risk: 0.01, risk_horizon: 10.0, decay_rate: 5.0}

simulator:
  parameters: {gain: 0.9, drag: 0.3}
  noise: {x: 0.0002, y: 0.0002, vx: 0.003, vy: 0.003}
  initial_samples: 200
  congestion:  # each lane is the clear one at times; the left one most often
    period: 10
    zones:
      - {circle: [2, 1.5, 0.6], levels: [0, 0.5, 0, 0, 0.5, 0]}
      - {circle: [4, 1.5, 0.6], levels: [0, 0.5, 0, 0, 0.5, 0]}
      - {circle: [2, 0, 0.6], levels: [0.5, 0, 0.5, 0.5, 0.5, 0.5]}
      - {circle: [4, 0, 0.6], levels: [0.5, 0, 0.5, 0.5, 0.5, 0.5]}
      - {circle: [2, -1.5, 0.6], levels: [0.5, 0.5, 0.5, 0.5, 0, 0.5]}
      - {circle: [4, -1.5, 0.6], levels: [0.5, 0.5, 0.5, 0.5, 0, 0.5]}

policy:
  type: routes
  stages:
    - [[2, 1.5], [2, 0], [2, -1.5]]
    - [[4, 1.5], [4, 0], [4, -1.5]]
    - [[6, 0]]
  episodes: 1200
  time_loss: 0.03
  gain: 1.5
