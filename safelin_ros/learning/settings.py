"""The `learning:` section of a scenario."""

from typing import Annotated, Literal

from pydantic import Field

from safelin_ros.settings import Positive, Settings, about


class LearningSettings(Settings):
    """How the model's error is learned."""

    features: Annotated[
        Literal["physical", "fourier", "both"],
        about("The plant's own terms, which are learned in seconds; random Fourier features; or both."),
    ] = "physical"
    fourier_count: Annotated[int, Field(ge=1, le=4000), about("Number of Fourier features.")] = 100
    fourier_inputs: Annotated[list[str], about("States that the Fourier features read; all by default.")] = []
    lengthscale: Annotated[
        Positive, about("Distance over which the error changes, as a share of each input's half range.")
    ] = 1.0
    seed: Annotated[int, Field(ge=0), about("Fixes the Fourier frequencies. A model file is tied to it.")] = 0
    prior_scale: Annotated[
        Positive, about("Bound on the model's error before any data, in units of a full command's effect.")
    ] = 1.0
    ball_rate: Annotated[Positive, about("How often the estimator hands the filter a new ball [Hz].")] = 10.0
    save_period: Annotated[Positive, about("How often the estimator node saves what it learned [s].")] = 30.0
    save_path: Annotated[str | None, about("Where it saves. Never the model that you fitted.")] = None
