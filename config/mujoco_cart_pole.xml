<!-- A 1.3 kg cart with a 0.13 kg pole, upright at zero. Both joints have dry and viscous friction.
     The rail has no end stops. -->
<mujoco model="cart_pole">
  <option timestep="0.002"/>
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="cart">
      <joint name="cart" type="slide" axis="1 0 0" damping="0.3" frictionloss="0.4"/>
      <geom type="box" size="0.1 0.05 0.04" mass="1.3"/>
      <body name="pole">
        <joint name="pole" axis="0 1 0" damping="0.005" frictionloss="0.003"/>
        <geom type="capsule" fromto="0 0 0 0 0 0.5" size="0.005" mass="0.02"/>
        <geom type="sphere" pos="0 0 0.5" size="0.03" mass="0.11"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="force" joint="cart"/>
  </actuator>
</mujoco>
