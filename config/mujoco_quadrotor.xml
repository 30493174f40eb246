<!-- A 0.5 kg quadrotor in a vertical plane, for quadrotor.yaml. The air slows it. -->
<mujoco model="quadrotor">
  <option timestep="0.005" density="1.2" viscosity="0.00002"/>
  <worldbody>
    <body name="frame">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <joint name="tilt" axis="0 -1 0"/>
      <geom type="box" size="0.243 0.03 0.03" mass="0.5" contype="0" conaffinity="0"/>
      <site name="hub"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="thrust" site="hub" gear="0 0 1 0 0 0"/>
    <motor name="torque" joint="tilt"/>
  </actuator>
</mujoco>
