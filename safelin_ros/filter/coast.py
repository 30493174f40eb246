"""Guarding a plant that takes a force while its state is unknown. Its stop command may well drop it."""

import numpy as np

from safelin_ros.estimation.belief import Belief
from safelin_ros.estimation.command_log import CommandLog
from safelin_ros.filter.certificate import Certificate, Situation
from safelin_ros.learning.model import LearnedModel
from safelin_ros.plants.drive import Command, drive_of

COAST_TIME = 1.0  # [s] beyond the timeout. By then the prediction of an unstable plant is worth little.


class Coast:
    """The filter runs on the model's prediction, as near to the stop command as the limits allow.

    The doubt about that prediction grows with each step, and so it backs away from every limit.
    """

    def __init__(self, certificate: Certificate, model: LearnedModel, belief: Belief) -> None:
        self._certificate, self._model, self._first = certificate, model, belief
        self._drive, self._state, self._steps = drive_of(model.dynamics.plant), belief.state, 0

    def command(self, seconds: float, log: CommandLog) -> Command:
        """For `seconds` after the belief's reading."""
        first, dynamics, drive = self._first, self._model.dynamics, self._drive
        dt = dynamics.plant.dt
        while self._steps < round(seconds / dt):
            acting = log.sent.at(np.array(first.time + (self._steps + 0.5 - first.delays[0]) * dt))
            change = self._model.likeliest(self._model.points(self._state, acting), first.noise.step)[0]
            self._state, self._steps = self._state + change, self._steps + 1
        noise, steps = first.noise, self._steps
        carried = noise.persistent**2 * steps**3 / 3 + noise.doubt**2 * steps**2
        doubt = np.sqrt(noise.doubt**2 + noise.persistent**2 * steps + dt**2 * carried @ dynamics.feeds)
        belief = first._replace(
            time=first.time + steps * dt,
            state=self._state,
            noise=noise._replace(doubt=doubt),
            delays=first.delays[:1],
            period=1.0,
        )
        box = drive.after(log.last, drive.limits)
        situation = Situation(belief, log.sent, box, drive.toward_stop(log.last), False)
        return self._certificate.choose(situation, drive.stop).command
