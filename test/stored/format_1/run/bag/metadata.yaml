rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1799143659342549548
  duration:
    nanoseconds: 1763208783
  message_count: 347
  topics_with_message_count:
  - topic_metadata:
      name: /scenario
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 854775807\n    sec: 9223372036\n  depth: 1\n  durability: 1\n \
        \ history: 1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n\
        \  reliability: 1\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 1
  - topic_metadata:
      name: /diagnostics
      type: diagnostic_msgs/msg/DiagnosticArray
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_5a8a36efb05fb25070fa0fb3810290c0e6cd4862b54a8fb975a1ee8dc55a333e
    message_count: 24
  - topic_metadata:
      name: /nominal_command
      type: std_msgs/msg/Float64MultiArray
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_1025ddc6b9552d191f89ef1a8d2f60f3d373e28b283d8891ddcc974e8c55397f
    message_count: 50
  - topic_metadata:
      name: /state
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 50
  - topic_metadata:
      name: /command
      type: std_msgs/msg/Float64MultiArray
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_1025ddc6b9552d191f89ef1a8d2f60f3d373e28b283d8891ddcc974e8c55397f
    message_count: 56
  - topic_metadata:
      name: /truth
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 50
  - topic_metadata:
      name: /safety
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 50
  - topic_metadata:
      name: /transition
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 49
  - topic_metadata:
      name: /estimate
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 15
  - topic_metadata:
      name: /ball
      type: std_msgs/msg/Float64MultiArray
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 854775807\n    sec: 9223372036\n  depth: 1\n  durability: 1\n \
        \ history: 1\n  lifespan:\n    nsec: 854775807\n    sec: 9223372036\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 854775807\n    sec: 9223372036\n\
        \  reliability: 1\n"
      type_description_hash: RIHS01_1025ddc6b9552d191f89ef1a8d2f60f3d373e28b283d8891ddcc974e8c55397f
    message_count: 2
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - bag_0.mcap
  files:
  - path: bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1799143659342549548
    duration:
      nanoseconds: 1763208783
    message_count: 347
  custom_data:
    safelin: '{"format":1,"outline":{"name":"pendulum","dt":0.02,"states":["angle","velocity"],"commands":["torque"],"barriers":["swing","speed"],"state_limits":{"angle":[-1.0,1.0],"velocity":[-4.0,4.0]},"state_scales":{"angle":3.141592653589793,"velocity":8.0},"stop_command":[0.0],"state_timeout":0.25,"longest_freeze":0.0,"expect":{"min_ticks":10,"max_latency":null,"latency_percentile":99.0,"max_stops":null,"max_infeasible":null,"max_outage":null,"min_travel":{},"final_state":{}}},"finished":true,"problem":null}'
  ros_distro: ''
