"""Model predictive path integral control on a model drawn from the ball."""

from safelin_ros.policies.mppi.policy import Mppi

__all__ = ["Mppi"]
