"""The braking certificate for plants that must balance: can a backup law still bring it to rest?"""

import math
from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief
from safelin_ros.estimation.command_log import CommandLog
from safelin_ros.filter.backups import Backup, Laws
from safelin_ros.filter.certificate import Certificate, Choice, Situation
from safelin_ros.filter.condition import Condition
from safelin_ros.filter.foresight import HELD_TICKS, Foresight
from safelin_ros.filter.one_step import OneStep
from safelin_ros.filter.search import CommandSearch
from safelin_ros.filter.suitability import out_of_reach
from safelin_ros.learning.local import Likeliest
from safelin_ros.limits import Barrier
from safelin_ros.plants.drive import Command, clip, drive_of

ROUNDS = 3  # of each thing that is tried again
BACKING_OFF = 0.4  # the share that is kept of a command which fails along its own path
CONVERGED = 0.1  # of a state's usual size: how far the check may move the path
CUSHION = 0.2  # of each limit's room: the last of it, which is given up only at `decay_rate`
SPENT = 0.5  # of the tube, which noise may use up along a path that was certified
NEW_DATA, MOST_NEW_SAMPLES = 0.1, 25  # after that share of new samples, or so many, the backup is fitted anew


class Balancing(Certificate):
    """`slack(u)` is a row's least clearance, less the tube, while `u` is held and the backup then takes over.

    The last row says whether that path comes to rest. The tube is of first order, so this is no proof.
    """

    name = "braking"

    def __init__(self, backup: Backup, one_step: OneStep) -> None:
        """`one_step` keeps what limits it can once the plant has fallen."""
        self.backup, self.plant, self._one_step = backup, backup.plant, one_step
        self._model, self._none = one_step.condition.model, np.zeros((0, len(self.plant.commands)))
        self._search = CommandSearch(self.plant, probe=1e-3)
        self._likeliest = Likeliest(self._model, self._model.confidence.noise)
        backup.design(self._likeliest)
        super().__init__(backup.room.barriers, one_step.settings)
        self._rehearse()

    def use_barriers(self, barriers: Sequence[Barrier]) -> None:
        super().use_barriers(barriers)
        room = self.backup.room
        self._all_owners = np.array([each.name for each in room.barriers for _ in range(each.count)])
        used = np.isin(self._all_owners, [each.name for each in barriers])
        self._owners, self._sizes = self._all_owners[used].tolist(), room.sizes[used]
        self._ahead = Foresight(self.backup, barriers, self._sizes)
        self._lost: set[str] = set()

    def follow(self, belief: Belief) -> None:
        (epoch, samples), known = self._model.ball.age, self._likeliest.confidence.ball
        enough = min(NEW_DATA * known.current.count, MOST_NEW_SAMPLES)
        if epoch != known.epoch or samples - known.samples > enough:
            self._likeliest = Likeliest(self._model, belief.noise.step)
            self.backup.design(self._likeliest)

    def slack(self, situation: Situation, commands: Array) -> Array:
        laws = self._start(situation)
        law = laws.only(self._best_backup(laws)[0])
        return np.vstack([self._checked(law, command[None])[1] for command in commands])

    def choose(self, situation: Situation, target: Command) -> Choice:
        wanted = clip(target, *situation.box)
        if not self.barriers:
            return Choice(self._search.confirm(situation.box, wanted))
        laws = self._start(situation)
        if (proposal := self._propose(situation, laws, wanted)) is None and self.backup.affine:
            # The slopes of the last tick's path may have misled it.
            self._ahead.look_along(laws.only(self._best_backup(laws)[0]), self._none)
            proposal = self._propose(situation, laws, wanted)
        return (proposal and self._verified(situation, laws, *proposal)) or self._brake(situation, laws)

    def margins(self, situation: Situation, command: Array) -> dict[str, float]:
        if self._ahead.blank:
            self._start(situation)
        kept, owners = self._ahead.tube[-1] * self._sizes, np.array(self._owners)
        return {each.name: float(kept[owners == each.name].max()) for each in self.barriers}

    def patience(self, belief: Belief) -> float:
        return HELD_TICKS * max(belief.period, 1.0) * self.plant.dt

    def forget(self) -> None:
        self._search.forget()
        self._ahead.forget()
        self.backup.forget()
        self._lost.clear()

    def _start(self, situation: Situation) -> Laws:
        self.follow(situation.belief)
        blank, ahead = self._ahead.blank, self._ahead
        laws = ahead.start(situation, self._likeliest, self.settings)
        for _ in range(ROUNDS if blank else not self.backup.affine):
            law = ahead.look_along(laws.only(0), self._none)[0]
            laws = ahead.start(situation, self._likeliest, self.settings) if self.backup.affine else law
        return laws

    def _best_backup(self, laws: Laws) -> tuple[int, Array]:
        """Which of `laws` leaves most room if it takes over now, and its slack."""
        slacks = self._ahead.slack(laws, self._none)[:, 0]
        index = int(np.minimum(slacks.min(axis=1), CUSHION).argmax())
        return index, slacks[index]

    def _propose(
        self, situation: Situation, laws: Laws, wanted: Command
    ) -> tuple[int, Command, str | None] | None:
        """A law, the nearest command that seems safe before it, and the barrier that is in the way."""
        index, braking = self._best_backup(laws)
        keeps = math.exp(-self.settings.decay_rate * self._ahead.hold * self.plant.dt)
        need, law = keeps * np.minimum(np.maximum(braking, 0.0), CUSHION), laws.only(index)
        tried = self._ahead.slack(laws, np.array([wanted]))[:, 0] - need
        if (passing := tried.min(axis=1) >= 0).any():
            return int(passing.argmax()), self._search.confirm(situation.box, wanted), None

        brake = self._backup_command(situation, law)
        if (held := self._ahead.slack(law, np.array([brake]))[0, 0]).min() < 0:
            return None
        failed, need = tried[index] + need - np.minimum(need, held), np.minimum(need, held)
        if failed.min() >= 0:
            return index, self._search.confirm(situation.box, wanted), None

        def slack(commands: Array) -> Array:
            return self._ahead.slack(law, commands)[0] - need

        command = self._search.nearest(slack, situation.box, wanted, fails=True) if len(brake) > 1 else None
        command = command or self._search.shrink(slack, brake, held - need, wanted, failed)
        return index, command, self._blame(failed)

    def _verified(
        self, situation: Situation, laws: Laws, index: int, command: Command, blamed: str | None
    ) -> Choice | None:
        """`command`, or one part of the way from the backup's: an unfamiliar command widens its own tube."""
        law = laws.only(index)
        for _ in range(ROUNDS):
            if (slack := self._checked(law, np.array([command]))[1]).min() >= 0:
                self.backup.choose(index)
                self._lost.clear()
                return Choice(command, blamed, certified=True)
            brake, blamed = np.array(self._backup_command(situation, law)), self._blame(slack)
            command = clip((brake + BACKING_OFF * (command - brake)).tolist(), *situation.box)
        return None

    def _checked(self, law: Laws, commands: Array) -> tuple[Laws, Array]:
        """The slack of one command, or of none, along its own path; and the law there."""
        for _ in range(ROUNDS):
            law, moved = self._ahead.look_along(law, commands)
            slack = self._ahead.slack(law, commands)[0, 0]
            if moved < CONVERGED:
                return law, slack
        return law, np.append(slack[:-1], -1.0)

    def _brake(self, situation: Situation, laws: Laws) -> Choice:
        """No other command is safe. The backup may now use the commands' whole range."""
        index = self._best_backup(laws)[0]
        if self._ahead.slack(laws.only(index), self._none, SPENT).min() < 0:
            # A tube that is too wide for any of them says nothing about which is best.
            bare = self._ahead.slack(laws._replace(ends=self.backup.limits), self._none, 0.0)[:, 0]
            index = int(np.minimum(bare[:, :-1].min(axis=1), CUSHION).argmax())
        law, slack = self._checked(laws.only(index)._replace(ends=self.backup.limits), self._none)
        spent = self._ahead.slack(law, self._none, SPENT)[0, 0]
        if slack[-1] < 0 and (choice := self._fallen(situation)):
            return choice
        self.backup.choose(index)
        command = self._search.confirm(situation.box, self._backup_command(situation, law))
        feasible = bool(min(spent.min(), slack[-1]) >= 0)
        certified = feasible and bool(situation.promised or slack.min() >= 0)
        return Choice(command, self._blame(slack), feasible, certified)

    def _fallen(self, situation: Situation) -> Choice | None:
        """Beyond a limit and past saving, the backup would only wreck the others."""
        state = situation.belief.state
        self._lost |= {each.name for each in self.barriers if each.values(state).min() < 0}
        left = [each for each in self.barriers if each.name not in self._lost]
        rows = np.isin(self._all_owners, [each.name for each in left])
        if not (self._lost and left) or out_of_reach(self.backup.room, rows):
            return None
        if self._one_step.barriers != left:
            self._one_step.use_barriers(left)
        self._one_step.settings = self.settings
        command = self._one_step.choose(situation._replace(promised=False), situation.brake).command
        return Choice(command, min(self._lost), feasible=False)

    def _backup_command(self, situation: Situation, law: Laws) -> Command:
        """Each delay that is still possible asks for another. This is the one that suits them all best."""
        ahead, ends = self._ahead, law.ends[:2].tolist()
        asked = law.offsets[0, ahead.delays] + np.einsum("dmn,dn->dm", law.gains[ahead.delays], ahead.states)
        finite = np.where(np.isfinite(asked), asked, situation.brake)
        commands = [clip(clip(command, *ends), *situation.box) for command in finite.tolist()]
        return commands[len(commands) > 1 and ahead.slack(law, np.array(commands))[0].min(axis=1).argmax()]

    def _blame(self, slack: Array) -> str:
        return str(self._owners[int(slack[:-1].argmin())])

    def _rehearse(self) -> None:
        """So that no kernel is compiled or loaded while a command is due."""
        point = self.backup.rest
        self.slack(resting(self._one_step.condition, point), point[None, len(self.plant.states) :])
        self.forget()


def resting(condition: Condition, point: Array) -> Situation:
    """The situation of a plant that has long been at `point`, `[state, command]`."""
    plant = condition.plant
    state, command = np.split(point, [len(plant.states)])
    log, drive = CommandLog(plant), drive_of(plant)
    log.add(-1e9, command.tolist())
    belief = Belief(0.0, state, condition.noise, (condition.delay,), 1.0, True)
    return Situation(belief, log.sent, drive.limits, drive.stop, False)
