<!-- The arm of mujoco_arm.urdf: highly geared, with gravity compensation and a speed loop on each joint.
     It has no end stops and no contacts, so only the filter keeps it inside its limits. -->
<mujoco model="seven_joint_arm">
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <joint damping="0.1" frictionloss="0.02"/>
    <geom type="capsule" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="column" pos="0 0 0.15" gravcomp="1">
      <joint name="turret" axis="0 0 1" armature="5"/>
      <geom fromto="0 0 0 0 0 0.15" size="0.06" mass="4.0"/>
      <body name="upper_arm" pos="0 0 0.15" gravcomp="1">
        <joint name="shoulder" axis="0 1 0" armature="5"/>
        <geom fromto="0 0 0 0 0 0.2" size="0.055" mass="3.0"/>
        <body name="upper_sleeve" pos="0 0 0.2" gravcomp="1">
          <joint name="upper_roll" axis="0 0 1" armature="3"/>
          <geom fromto="0 0 0 0 0 0.2" size="0.05" mass="2.5"/>
          <body name="forearm" pos="0 0 0.2" gravcomp="1">
            <joint name="elbow" axis="0 1 0" armature="3"/>
            <geom fromto="0 0 0 0 0 0.19" size="0.045" mass="2.0"/>
            <body name="wrist" pos="0 0 0.19" gravcomp="1">
              <joint name="forearm_roll" axis="0 0 1" armature="1"/>
              <geom fromto="0 0 0 0 0 0.19" size="0.04" mass="1.5"/>
              <body name="hand" pos="0 0 0.19" gravcomp="1">
                <joint name="wrist_pitch" axis="0 1 0" armature="1"/>
                <geom fromto="0 0 0 0 0 0.08" size="0.035" mass="1.0"/>
                <body name="flange" pos="0 0 0.08" gravcomp="1">
                  <joint name="tool_roll" axis="0 0 1" armature="0.5"/>
                  <geom fromto="0 0 0 0 0 0.1" size="0.025" mass="0.5"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <velocity joint="turret" kv="70" forcerange="-120 120"/>
    <velocity joint="shoulder" kv="85" forcerange="-120 120"/>
    <velocity joint="upper_roll" kv="38" forcerange="-60 60"/>
    <velocity joint="elbow" kv="42" forcerange="-60 60"/>
    <velocity joint="forearm_roll" kv="12" forcerange="-20 20"/>
    <velocity joint="wrist_pitch" kv="12" forcerange="-20 20"/>
    <velocity joint="tool_roll" kv="6" forcerange="-20 20"/>
  </actuator>
</mujoco>
