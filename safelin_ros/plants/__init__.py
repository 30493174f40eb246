"""Nominal models, with their features."""

from safelin_ros.plants.base import Plant

BUILT_IN = {
    "pendulum": "safelin_ros.plants.pendulum:Pendulum",
    "point_mass": "safelin_ros.plants.point_mass:PointMass",
    "windy_point_mass": "safelin_ros.plants.windy_point_mass:WindyPointMass",
    "diff_drive": "safelin_ros.plants.diff_drive:DiffDrive",
    "omni": "safelin_ros.plants.omni:Omni",
    "ackermann": "safelin_ros.plants.ackermann:Ackermann",
    "cart_pole": "safelin_ros.plants.cart_pole:CartPole",
    "joint_group": "safelin_ros.plants.joint_group:JointGroup",
}

__all__ = ["BUILT_IN", "Plant"]
