"""The policy pi_h(a | s) ~ exp(-eta sum_j L_h^j(s, a)), kept as one table or as the history of L.

Both kinds turn a state into a key with `encode`. Keys stack into arrays, so no state has to be stored.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.policies.po_lsbe.block_loss import BlockLoss
from safelin_ros.policies.po_lsbe.bonus import Bonus, clipped
from safelin_ros.policies.po_lsbe.checks import check_features, check_index
from safelin_ros.policies.po_lsbe.settings import Settings


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


class TablePolicy:
    """Finite states. A key is the state's index, and time and memory do not grow with the episodes."""

    def __init__(self, features: Any, horizon: int) -> None:
        self._features = check_features(features, ("states", "actions", "d"))
        self.shape: tuple[int, ...] = self._features.shape[1:]
        self._set_logits(np.zeros((horizon, *self._features.shape[:2])))

    def _set_logits(self, logits: Array) -> None:
        self._logits = logits
        self._table = softmax(logits)
        self._cumulative = self._table.cumsum(axis=-1).tolist()

    def encode(self, state: Any) -> int:
        return check_index("state", state, len(self._features))

    def features(self, keys: Array) -> Array:
        return self._features[keys]

    def probabilities(self, step: int, keys: Any) -> Array:
        return self._table[step, keys].copy()

    def cumulative(self, step: int, state: Any) -> list[float]:
        return self._cumulative[step][self.encode(state)]

    def descend(self, loss: BlockLoss, settings: Settings) -> None:
        costs = np.einsum("sad,hd->hsa", self._features, loss.costs)
        bonus = loss.bonus.at(slice(None), slice(None), None)
        bonuses = bonus.to_go(self._features, self._table[:, None], settings).sum(axis=1)
        self._set_logits(self._logits - settings.step_size * (costs - bonuses))

    def arrays(self) -> dict[str, Array]:
        return {"features": self._features, "logits": self._logits}

    def restore(self, arrays: Mapping[str, Array], settings: Settings) -> None:
        self._set_logits(arrays["logits"].reshape(self._logits.shape))


class HistoryPolicy:
    """Any states. A key is the state's features, and each query passes over all past blocks."""

    def __init__(self, features: Callable[[Any], Any]) -> None:
        self._features = features
        self.shape: tuple[int, ...] = ()  # [actions, d], known from the first state
        self._history: list[Array] = []  # q and the fields of Bonus, each [horizon, capacity, ...]
        self._blocks = 0

    def encode(self, state: Any) -> Array:
        features = check_features(self._features(state), ("actions", "d"))
        self.shape = self.shape or features.shape
        if features.shape != self.shape:
            raise InputError(
                f"features of state {state!r} have shape {list(features.shape)}, and earlier ones "
                f"{list(self.shape)}: return the same [actions, d] for every state"
            )
        return features

    def features(self, keys: Array) -> Array:
        return keys

    def probabilities(self, step: int, keys: Any) -> Array:
        if keys.ndim > 2:
            return np.array([self.probabilities(step, key) for key in keys])
        return softmax(self._logits(step, keys) if self._blocks else np.zeros(len(keys)))

    def cumulative(self, step: int, state: Any) -> list[float]:
        return self.probabilities(step, self.encode(state)).cumsum().tolist()

    def _logits(self, step: int, features: Array) -> Array:
        """-eta sum_j L^j(s, .), up to a constant.

        Block j's policy enters its bonus only as <pi_j, width>, which is the same for all actions and
        drops out of the softmax unless the clip acts. Only blocks where it might are replayed in order.
        """
        costs, *fields = (field[step, : self._blocks] for field in self._history)
        bonus, step_size = Bonus(*fields), self._settings.step_size
        width, base = bonus.terms(features, self._settings)
        lowest, highest = base.min(axis=-1) + width.min(axis=-1), base.max(axis=-1) + width.max(axis=-1)
        changes = step_size * (base.sum(axis=1) - costs @ features.T)
        unclipped = changes.cumsum(axis=0)
        correction = np.zeros(len(features))
        for block in np.flatnonzero(((lowest < 0) | (highest > bonus.ceiling)).any(axis=1)):
            policy = softmax(unclipped[block] - changes[block] + correction)
            exact = clipped(width[block], base[block], policy, bonus.ceiling[block])
            correction += step_size * (exact - base[block]).sum(axis=0)
        return unclipped[-1] + correction

    def descend(self, loss: BlockLoss, settings: Settings) -> None:
        fields = [loss.costs, *loss.bonus]
        if not self._history:
            self._history = [field[:, None].copy() for field in fields]
        elif self._blocks == self._history[0].shape[1]:
            self._history = [np.concatenate([past, np.empty_like(past)], axis=1) for past in self._history]
        for past, field in zip(self._history, fields, strict=True):
            past[:, self._blocks] = field
        self._blocks += 1
        self._settings = settings

    def arrays(self) -> dict[str, Array]:
        history = zip(("costs", *Bonus._fields), self._history, strict=False)
        return {"shape": np.array(self.shape, int)} | {
            name: past[:, : self._blocks] for name, past in history
        }

    def restore(self, arrays: Mapping[str, Array], settings: Settings) -> None:
        self.shape = tuple(arrays["shape"].tolist())
        self._settings = settings
        if "costs" in arrays:
            self._history = [arrays[name] for name in ("costs", *Bonus._fields)]
            self._blocks = arrays["costs"].shape[1]
