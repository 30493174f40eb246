"""The braking certificate: after this command, can every drive that is still believed stop in time?"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief
from safelin_ros.estimation.candidates import Drives, Plan
from safelin_ros.estimation.steering import curvatures
from safelin_ros.filter.certificate import Certificate, Choice, Situation
from safelin_ros.filter.search import CommandSearch
from safelin_ros.filter.settings import SafetySettings
from safelin_ros.filter.tubes import ROUNDING, TURNS, Boxes, Fan
from safelin_ros.kernels import drives
from safelin_ros.limits import Barrier
from safelin_ros.limits.circles import Discs
from safelin_ros.limits.sensed import sensed_among
from safelin_ros.limits.shape import Shape
from safelin_ros.plants import Plant
from safelin_ros.plants.drive import Command, VelocityDrive, clip

HELD_TICKS, LEAST_HOLD = 2.0, 0.05  # a command is taken to stand for that many ticks, and seconds
DEVIATIONS = 3.5  # of the travel that no candidate explains
CUSHION = 0.05  # [m or rad]: the last of the room, which is given up only at `decay_rate`
WARY_SPEED = 0.3  # share of each limit, while no candidate explains the motion
CREEPING = 0.1  # share of its limit below which a base may leave its arc, to turn away
ARC = 0.5  # [m] of the commanded path that tell whether it leads away
SPEED_GAINED = 0.1  # share of its limit that a slow ramp can add while one command stands
DEEPEST_PUSH = 0.01  # [m or rad]: a joint further in than this is eased out no faster
BINDING = 0.25  # [m] from the braking path, within which the nearest point is shown
UNCAPPED = 1e6  # as the distance beyond which clearances need not be worked out
GROWTH, HORIZON = 1.3, 40.0  # of the time steps once the commands have acted, and their reach [s]


class Body(NamedTuple):
    """How a kind of robot brakes."""

    reserve: float  # times its braking distance is planned on; a new load shows only once braking starts
    ramp_reserve: float | None  # in place of that, times the rate limits' ramp, where there is one
    stand_off: float  # kept from a limit that names none [m or rad]
    # A drive between two candidates may be through a reversal long before either, and then speed up hard.
    # So one that reverses is sent no speed from which it could not stop, however slow its ramp seems.
    eager: bool


BODIES = {"wheels": Body(2.0, None, 0.01, True), "joints": Body(1 / 0.6, 1 / 0.6, 0.002, False)}
Slack = Callable[[Array], Array]


class Braking(Certificate):
    """`slack(u)` is a row's least clearance while `u` is held and then braked from, less what the row needs.

    With `b` that clearance under braking at once, a row needs its stand-off and a little of `b`'s excess
    over it, or `b` itself where that is less. So braking is always allowed, and one limit that is already
    crossed excuses no other.
    """

    name = "braking"

    def __init__(self, plant: Plant, barriers: Sequence[Barrier], settings: SafetySettings) -> None:
        self.plant, self.body, self._drive = plant, BODIES[plant.drive_family], VelocityDrive(plant)
        self._search = CommandSearch(plant, probe=0.02, attempts=3)
        self._situation: Situation | None = None
        self._under_braking: Array | None = None
        self._if_instant: Array | None = None  # the clearance under braking of a drive that obeys at once
        self._timing: tuple[float, Array, Array, Array] | None = None
        super().__init__(barriers, settings)

    def use_barriers(self, barriers: Sequence[Barrier]) -> None:
        super().use_barriers(barriers)
        counts = [barrier.count for barrier in barriers]
        self._owners = [barrier.name for barrier in barriers for _ in range(barrier.count)]
        self._stand_offs = np.repeat([self.stand_off(barrier) for barrier in barriers], counts)
        self._lookaheads = np.repeat([barrier.lookahead or math.inf for barrier in barriers], counts)
        self._situation, self._rates = None, (math.nan, math.nan)
        self._reach = max((each.body.swing for each in sensed_among(barriers)), default=0.0)

    def stand_off(self, barrier: Barrier) -> float:
        return max(barrier.stand_off, self.body.stand_off)

    def patience(self, belief: Belief) -> float:
        return max(HELD_TICKS * max(belief.period, 1.0) * self.plant.dt, LEAST_HOLD)

    def speed_cap(self, belief: Belief) -> float | None:
        return WARY_SPEED if _left(belief).wary else None

    def stopping(self, belief: Belief, barrier: Barrier) -> tuple[float, float]:
        left, ramp = _left(belief), self._ramp_time(belief, self.plant.command_scale)
        speed = min(float(np.abs(left.ramped).max()) + SPEED_GAINED, 1.0)
        lag = max(left.slowest_lag(speed) + speed * ramp / 2, barrier.lookahead or 0.0)
        return lag, left.delays[1] + self.patience(belief)

    def reach(self, situation: Situation, commands: Array) -> Array:
        """Least and greatest travel and speed, `(4, commands, K, m)`. All brake in the first one's time."""
        if situation is not self._situation:
            self._start(situation)
        belief, body, left = situation.belief, self.body, _left(situation.belief)
        ramp, reserve = self._ramp_time(belief, commands[0]), body.reserve
        if body.ramp_reserve and self._drive.rate_limited:
            ramp, reserve = body.ramp_reserve * ramp, 1.0
        plan = Plan(0.0, self._hold, ramp, body.eager * (commands.shape[1] - 1))
        bounds = left.reach(situation.sent, belief.time, self._times, self._tables, commands, plan)
        asked = max(situation.sent.largest_since(belief.time - left.delays[1]), abs(commands.item(0)))
        return left.widened(bounds, asked, DEVIATIONS, self._brakes_at, reserve)

    def clearance(self, situation: Situation, commands: Array, far: float | None = None) -> Array:
        """Each row's least clearance, `(commands, rows)`."""
        return self._within(
            situation, self._steered(situation, self.reach(situation, commands), commands), far
        )

    def slack(self, situation: Situation, commands: Array) -> Array:
        braking = self._braking(situation)
        slack = self.clearance(situation, commands) - self._need(braking)
        if braking.min() >= 0:
            return slack
        # A slow drive may be ramping down as hard as it can under any lower command. A quick one is not.
        if self._if_instant is None:
            self._if_instant = self._instantly(situation, np.array([situation.brake]))
        gain = self._instantly(situation, commands) - self._if_instant + ROUNDING
        return np.where(braking < 0, np.minimum(slack, gain), slack)

    def choose(self, situation: Situation, target: Command) -> Choice:
        wanted, box = clip(target, *situation.box), situation.box
        clearance = self.clearance(situation, np.array([wanted]))[0]
        if (clearance >= self._ample).all():  # whatever braking would give, which saves working it out
            return Choice(self._search.confirm(box, wanted), certified=True)
        braking = self._braking(situation, clearance if wanted == situation.brake else None)
        worst = int(braking.argmin())
        clear = bool(braking[worst] >= 0)
        blamed = None if clear else self._owners[worst]
        if not self.plant.mobile and (eased := self._eased_out(situation, wanted, braking)) != wanted:
            wanted, blamed = eased, self._owners[worst]
        slack = partial(self.slack, situation)
        left = slack(np.array([wanted]))[0] if blamed else clearance - self._need(braking)
        if left.min() >= 0 and (clear or wanted != situation.brake):
            return Choice(self._search.confirm(box, wanted), blamed, True, clear)
        correct = self._along_arc if self.plant.mobile else self._nearest
        command = situation.brake if wanted == situation.brake else correct(situation, slack, wanted, left)
        return Choice(command, self._owners[int(left.argmin()) if clear else worst], clear, clear)

    def margins(self, situation: Situation, command: Array) -> dict[str, float]:
        clearance, found, start = self.clearance(situation, command[None], UNCAPPED)[0], {}, 0
        for barrier in self.barriers:
            present = barrier.values(situation.belief.state).min()
            least = clearance[start : (start := start + barrier.count)].min()
            found[barrier.name] = float(present - least + self.stand_off(barrier))
        return found

    def shapes(self, situation: Situation, command: Array) -> list[Shape]:
        if not self.plant.mobile:
            return []
        bounds = self._steered(situation, self.reach(situation, command[None]), command[None])
        fan = self._tube(situation.belief.state, bounds, np.zeros(len(command)))
        assert isinstance(fan, Fan)
        paths = fan.states[0, TURNS // 2 :: TURNS, :, :3]
        path = paths[np.abs(paths[:, -1] - paths[:, 0]).sum(axis=1).argmax()]
        shapes = [Shape("line", path * [1, 1, 0], role="path")]
        shapes += [
            Shape("outline", each.body.outline(path[-1]), role="path")
            for each in sensed_among(self.barriers)[:1]
        ]
        discs = [each for each in self.barriers if isinstance(each, Discs)]
        gaps = [fan.clearance(each, UNCAPPED)[0] for each in discs]
        if gaps and min(map(np.min, gaps)) < BINDING:
            barrier, gap = min(zip(discs, gaps, strict=True), key=lambda pair: pair[1].min())
            shapes.append(Shape("spheres", barrier.rim(int(gap.argmin()), path[-1])[None], 0.04, "binding"))
        return shapes

    def forget(self) -> None:
        self._search.forget()

    def _within(self, situation: Situation, bounds: Array, far: float | None = None) -> Array:
        belief, left, far = situation.belief, _left(situation.belief), far or self._far
        wander = DEVIATIONS * left.wander * left.scale
        tube = self._tube(belief.state, bounds.copy(), wander)
        parts = [tube.clearance(barrier, far) for barrier in self.barriers]
        if belief.ghost is not None and not all(barrier.live for barrier in self.barriers):
            tube = self._tube(belief.ghost.state, bounds.copy(), wander + belief.ghost.doubt)
            parts = [
                part if barrier.live else np.minimum(part, tube.clearance(barrier, far))
                for part, barrier in zip(parts, self.barriers, strict=True)
            ]
        return parts[0] if len(parts) == 1 else np.hstack([np.ones((bounds.shape[1], 0)), *parts])

    def _tube(self, state: Array, bounds: Array, wander: Array) -> Fan | Boxes:
        if self.plant.mobile:
            return Fan(state, bounds, wander, self._reach, bool(self.plant.most_curvature))
        return Boxes(state, bounds, wander)

    def _steered(self, situation: Situation, bounds: Array, commands: Array) -> Array:
        """A car turns as it drives, whatever its yaw rate was asked to do. So its curvature is bounded."""
        if most := self.plant.most_curvature:
            asked, (low, high) = curvatures(commands, most)[:, None], situation.belief.curvatures
            bounds[::2, ..., -1], bounds[1::2, ..., -1] = np.minimum(asked, low), np.maximum(asked, high)
            bounds[..., -1] *= 1 + _left(situation.belief).family.gain
        return bounds

    def _instantly(self, situation: Situation, commands: Array) -> Array:
        """As `clearance`, for a drive that follows each command at once while it stands. None is capped."""
        travel = np.stack([0 * commands, self._hold * commands], axis=1)
        speeds = np.stack([commands, commands], axis=1)
        bounds = self._steered(situation, np.array([travel, travel, speeds, speeds]), commands)
        return self._within(situation, bounds, UNCAPPED)

    def _ramp_time(self, belief: Belief, command: Array) -> float:
        """How long the rate limits need to bring `command` to a stop, at one step a tick [s]."""
        return max(belief.period, 1.0) * self.plant.dt * self._drive.ramp_steps(command.tolist())

    def _eased_out(self, situation: Situation, wanted: Command, braking: Array) -> list[float]:
        """Joints shake one another, so one that was only held would creep through its stand-off."""
        depths = np.minimum(self._stand_offs - braking, DEEPEST_PUSH)
        rows = np.flatnonzero(depths > self.body.stand_off / 4)
        if not len(rows):
            return list(wanted)
        state, command, joints = situation.belief.state, np.array(wanted), len(wanted)
        slopes = np.hstack([barrier.tangent(state, 0.0)[1][:joints] for barrier in self.barriers])
        for slope, depth in zip(slopes.T[rows], depths[rows], strict=True):
            lack = self.settings.decay_rate * depth - slope @ command
            command += max(lack, 0.0) * slope / max(slope @ slope, 0.01)
        return clip(command.tolist(), *situation.box)

    def _along_arc(self, situation: Situation, slack: Slack, wanted: Command, failed: Array) -> Command:
        """Slow the whole command, so that the base keeps to its path.

        Close beside a wall, doubt about the turn may bar even an arc that leads away. It then turns first.
        """
        brake, slow = situation.brake, CREEPING * self.plant.command_scale[0]
        command = self._search.shrink(slack, brake, self._spare(situation), wanted, failed)
        turn = [*brake[:-1], wanted[-1]]
        speed = max(map(abs, (*command[:-1], *situation.belief.state[3:-1])))
        if speed < slow and turn not in (brake, wanted) and self._turns_away(situation, wanted):
            spare = slack(np.array([turn]))[0]
            if spare.min() >= 0:
                return self._search.shrink(slack, turn, spare, wanted, failed)
        return command

    def _turns_away(self, situation: Situation, wanted: Command) -> bool:
        """Whether a base that can turn on the spot would come no nearer to anything on exactly this arc."""
        if self.plant.most_curvature:
            return False
        seconds = min(ARC / max(math.hypot(*wanted[:-1]), ROUNDING), 1 / max(abs(wanted[-1]), ROUNDING))
        at_rest, along = self._instantly(situation, np.array([0.0, seconds / self._hold])[:, None] * wanted)
        return bool(along.min() >= min(at_rest.min(), self._far) - self.body.stand_off)

    def _nearest(self, situation: Situation, slack: Slack, wanted: Command, failed: Array) -> Command:
        """The nearest safe command, so that a tool slides along what it is pressed against."""
        if (command := self._search.nearest(slack, situation.box, wanted, fails=True)) is not None:
            return command
        # A ramp hides small changes of a command from the probes. Brake just the joints that matter.
        brake, tried = np.array(situation.brake), np.array(wanted)
        probes = np.vstack([tried, tried + np.diag(brake - tried)])
        matters = (np.abs(slack(probes)[1:] - failed)[:, failed < 0] > ROUNDING).any(axis=1)
        anchor = np.where(matters, brake, tried)
        if (spare := slack(anchor[None])[0]).min() < 0:
            anchor, spare = brake, self._spare(situation)
        return self._search.shrink(slack, anchor.tolist(), spare, wanted, failed)

    def _braking(self, situation: Situation, known: Array | None = None) -> Array:
        if situation is not self._situation or self._under_braking is None:
            self._under_braking = (
                self.clearance(situation, np.array([situation.brake]))[0] if known is None else known
            )
            self._needed: Array | None = None
            self._if_instant = None
        return self._under_braking

    def _need(self, braking: Array) -> Array:
        if self._needed is None:
            room = np.minimum(braking - self._stand_offs, self._cushions)
            self._needed = np.minimum(self._stand_offs + self._keeps * room, braking) - ROUNDING
        return self._needed

    def _spare(self, situation: Situation) -> Array:
        """The slack of braking."""
        return self._braking(situation) - self._need(self._braking(situation))

    def _start(self, situation: Situation) -> None:
        left, self._hold = _left(situation.belief), self.patience(situation.belief)
        self._situation = situation
        self._under_braking = None
        self._lay_out_times(left, math.ceil((left.delays[1] + self._hold) / left.family.step - ROUNDING))
        self._brakes_at = int(self._times.searchsorted(left.delays[0] + self._hold + ROUNDING)) - 1
        if self._rates != (rates := (self.settings.decay_rate, round(self._hold, 3))):
            self._rates, felt = rates, np.isfinite(self._lookaheads)
            # A limit with a `lookahead` is closed on no faster than its room over that time.
            self._keeps = np.exp(
                -self._hold * np.minimum(rates[0], np.where(felt, 1 / self._lookaheads, np.inf))
            )
            top_speed = self.plant.command_scale.max()
            self._cushions = np.maximum(np.where(felt, 3 * top_speed * self._lookaheads, 0.0), CUSHION)
            self._ample = self._stand_offs + self._keeps * self._cushions
            self._far = float((self._stand_offs + self._cushions).max(initial=0.0))

    def _lay_out_times(self, left: Drives, even: int) -> None:
        """`even` steps while commands are still to act, and then ever longer ones."""
        if self._timing is None or self._timing[0] != even or self._timing[1] is not left.grid.responses:
            step = left.family.step
            growing = step * GROWTH ** np.arange(math.ceil(math.log(HORIZON / step, GROWTH)))
            steps = np.append(np.full(even, step), growing)
            tables = drives.transitions(left.grid.responses, steps)
            self._timing = even, left.grid.responses, np.append(0.0, steps.cumsum()), tables
        self._times, self._tables = self._timing[2:]


def _left(belief: Belief) -> Drives:
    assert belief.drives is not None
    return belief.drives
