<!-- 0.9 by 0.5 m and 40 kg, on two driven wheels and two casters. The wheels slip if they are driven hard. -->
<mujoco model="base">
  <option timestep="0.005" integrator="implicitfast" cone="elliptic"/>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" friction="0.3"/>
    <body name="base" pos="0 0 0.1">
      <freejoint/>
      <geom type="box" size="0.45 0.25 0.05" pos="0 0 0.02" mass="36" contype="0" conaffinity="0"/>
      <geom name="front_caster" size="0.04" pos="0.38 0 -0.059" mass="0" condim="1" priority="1"/>
      <geom name="rear_caster" size="0.04" pos="-0.38 0 -0.059" mass="0" condim="1" priority="1"/>
      <body pos="0 0.21 0">
        <joint name="left" axis="0 1 0" armature="0.02"/>
        <geom size="0.1" mass="2" friction="0.2"/>
      </body>
      <body pos="0 -0.21 0">
        <joint name="right" axis="0 1 0" armature="0.02"/>
        <geom size="0.1" mass="2" friction="0.2"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <velocity name="left" joint="left" kv="5" forcerange="-8 8"/>
    <velocity name="right" joint="right" kv="5" forcerange="-8 8"/>
  </actuator>
</mujoco>
