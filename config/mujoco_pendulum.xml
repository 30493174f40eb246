<!-- A 1.3 kg rod, 1 m long and upright at zero, on a hinge with dry and viscous friction. No end stops. -->
<mujoco model="pendulum">
  <option timestep="0.002"/>
  <worldbody>
    <body name="rod">
      <joint name="pendulum" axis="0 1 0" damping="0.05" frictionloss="0.15"/>
      <geom type="capsule" fromto="0 0 0 0 0 1" size="0.02" mass="1.3" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="torque" joint="pendulum"/>
  </actuator>
</mujoco>
