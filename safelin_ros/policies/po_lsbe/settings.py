"""The learner's parameters: measured defaults, and the values in the paper's theorems."""

from dataclasses import dataclass, fields
from math import ceil, inf, log, sqrt
from numbers import Real
from typing import Any

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.policies.po_lsbe.checks import check_count

INVERSES = ("exact", "mgr")
MAX_SIMULATOR_ROLLOUTS = 1_000_000


@dataclass(frozen=True)
class Settings:
    rollouts: int  # tau: episodes in half a block, or simulator rollouts per episode
    regularisation: float  # gamma
    step_size: float  # eta
    cost_bonus: float  # beta; 0 turns both bonuses off, as it also scales their ceiling
    dynamics_bonus: float  # beta^P
    inverse: str = "exact"
    mgr_depth: int = 1  # N; MGR averages M = rollouts / N chains

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(field.name, getattr(self, field.name)))
        if self.inverse == "mgr" and self.rollouts % self.mgr_depth:
            raise InputError(f"rollouts ({self.rollouts}) must be a multiple of mgr_depth ({self.mgr_depth})")
        if self.inverse == "mgr" and self.regularisation >= 0.5:
            raise InputError(f"MGR needs a regularisation below 0.5, not {self.regularisation}")


def _checked(name: str, value: Any) -> Any:
    known = [field.name for field in fields(Settings)]
    if name not in known:
        raise unknown_name("PO-LSBE setting", name, known)
    if name == "inverse":
        if value not in INVERSES:
            raise unknown_name("inverse", value, INVERSES)
        return value
    if name in ("rollouts", "mgr_depth"):
        return check_count(name, value)
    may_be_zero = name.endswith("bonus")
    if not (isinstance(value, Real) and 0 <= float(value) < inf and (value or may_be_zero)):
        least = "at least 0" if may_be_zero else "above 0"
        raise InputError(f"{name} must be a finite number {least}, not {value!r}")
    return float(value)


def default_settings(
    episodes: int, size: int, horizon: int, simulator: bool = False, **overrides: Any
) -> Settings:
    """Settings for K `episodes`, d = `size` features and H = `horizon`.

    An overridden `rollouts` carries into the regularisation, and that into the bonuses. The constants
    are fitted to measured regret. gamma falls as 1 / tau because inverting a sampled covariance
    overestimates by a share of about 1 / count, which such a regularisation partly offsets.
    """
    chosen = {name: _checked(name, value) for name, value in overrides.items()}
    pick = chosen.setdefault
    wanted = max(2, round(1.5 * episodes ** (1 / 3) if simulator else sqrt(episodes) / 2))
    if chosen.get("inverse") == "mgr":
        # Stopping MGR's series after N terms regularises like gamma = 2 / N, so one long chain learns best.
        depth = pick("mgr_depth", chosen.get("rollouts", 2 * wanted))
        wanted = depth * ceil(2 * wanted / depth)
    rollouts = pick("rollouts", wanted)
    if simulator and rollouts > MAX_SIMULATOR_ROLLOUTS:
        raise InputError(
            f"{rollouts} simulator rollouts per episode is past the limit of {MAX_SIMULATOR_ROLLOUTS}: "
            "lower rollouts"
        )
    regularisation = pick("regularisation", min(0.25, 0.1 * sqrt(horizon) / rollouts))
    if simulator:
        pick("step_size", 16 / (horizon * size**0.25 * episodes**0.5))
    else:
        pick("step_size", min(2.0, 9 / (horizon * size**0.25 * episodes**0.1)))
    cost_bonus = pick("cost_bonus", 0.12 * sqrt(horizon * regularisation))
    pick("dynamics_bonus", cost_bonus / 3)
    return Settings(**chosen)


def theorem_settings(
    episodes: int, size: int, horizon: int, simulator: bool = False, universal_constant: float = 1.0
) -> Settings:
    """The settings of Theorem 1, or with a simulator Theorem 2 (Appendix B), for reference.

    The paper gives no value for its `universal_constant` C_1. One block outlasts any practical run.
    """
    episodes, size = check_count("episodes", episodes, least=12), check_count("size", size)
    horizon = check_count("horizon", horizon)
    gamma = 2 / (size * episodes) ** (2 / 3) if simulator else episodes ** (-2 / 7)
    sigma, epsilon = 1 / 4, 1 / episodes
    chains = ceil(48 * size / (gamma * sigma) * log(72 * size / (gamma**2 * sigma)))
    depth = ceil(2 / gamma * log(1 / (gamma * epsilon)))
    beta = 2 * horizon * sqrt(size * gamma)
    logarithm = log(28 * universal_constant * size * beta * episodes * horizon)
    return Settings(
        rollouts=chains * depth * (size**2 if simulator else 1),
        regularisation=gamma,
        step_size=gamma / (2 * horizon),
        cost_bonus=beta,
        dynamics_bonus=10 * universal_constant * horizon**2 * size**1.5 * logarithm,
        inverse="mgr",
        mgr_depth=depth,
    )
