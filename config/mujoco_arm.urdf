<?xml version="1.0"?>
<!-- A generic seven-joint arm, upright at zero. mujoco_arm.xml is the same arm with masses and drives. -->
<robot name="seven_joint_arm">
  <link name="base"/>
  <link name="column"/>
  <link name="upper_arm"/>
  <link name="upper_sleeve"/>
  <link name="forearm"/>
  <link name="wrist"/>
  <link name="hand"/>
  <link name="flange"/>
  <link name="tool"/>
  <joint name="turret" type="revolute">
    <parent link="base"/><child link="column"/>
    <origin xyz="0 0 0.15"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="1.5" effort="120"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="column"/><child link="upper_arm"/>
    <origin xyz="0 0 0.15"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" velocity="1.5" effort="120"/>
  </joint>
  <joint name="upper_roll" type="revolute">
    <parent link="upper_arm"/><child link="upper_sleeve"/>
    <origin xyz="0 0 0.2"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="1.5" effort="60"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_sleeve"/><child link="forearm"/>
    <origin xyz="0 0 0.2"/><axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="2.2" velocity="1.5" effort="60"/>
  </joint>
  <joint name="forearm_roll" type="revolute">
    <parent link="forearm"/><child link="wrist"/>
    <origin xyz="0 0 0.19"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="2.0" effort="20"/>
  </joint>
  <joint name="wrist_pitch" type="revolute">
    <parent link="wrist"/><child link="hand"/>
    <origin xyz="0 0 0.19"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" velocity="2.0" effort="20"/>
  </joint>
  <joint name="tool_roll" type="continuous">
    <parent link="hand"/><child link="flange"/>
    <origin xyz="0 0 0.08"/><axis xyz="0 0 1"/>
    <limit velocity="2.0" effort="20"/>
  </joint>
  <joint name="tool_mount" type="fixed">
    <parent link="flange"/><child link="tool"/>
    <origin xyz="0 0 0.1"/>
  </joint>
</robot>
