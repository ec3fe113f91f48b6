"""What a robust energy adds to an iteration of least squares."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import robustlearn as rl
from robustlearn.inputs import Array
from robustlearn.training.objective import Objective
from robustlearn.training.optimizer import Step

from .clock import race
from .report import verdict
from .speed_training import SIZES, Size

KINDS = [rl.Huber, rl.Cauchy, rl.Tukey, rl.Hampel, rl.ChenJain, rl.DoubleExponential, rl.Reciprocal]
KINDS += [rl.MendedAlgorithm, rl.BallMethod, rl.Algorithm1, rl.Algorithm2]
PLAIN = "least squares"
ENERGIES = {PLAIN: rl.LeastSquares()} | {f"`{kind.__name__}`": kind() for kind in KINDS}
ENERGIES['`Algorithm1(accept="energy")`'] = rl.Algorithm1(accept="energy")
ENERGIES["`NoiseMixture`"] = rl.NoiseMixture()
SEEDS = [9, 5, 3, 1]  # at each size
ITERATIONS = 30


class OneTrial(rl.LevenbergMarquardt):
    """Holds the damping so high that first trials succeed. Then all energies do the same work."""

    def step(self, objective: Objective, memory: dict[str, Any]) -> Step | rl.StopReason:
        memory["damping"] = 100.0
        return super().step(objective, memory)


def _trials(run: Callable[..., rl.Fit], net: rl.MLP) -> int:
    """Count the trial steps of a run."""
    steps = []

    class Counted(rl.MLP):
        def moved(self, step: Array) -> rl.MLP:
            steps.append(step)
            return super().moved(step)

    run(Counted(net.n_inputs, net.hidden).with_weights(net.weights))
    return len(steps)


def _measured(size: Size, seed: int, optimizer: rl.Optimizer) -> pd.DataFrame:
    """Return each energy's added time, in percent, and its trial steps; both for one Jacobian."""
    net, X, y, _ = size.task(seed, gross_share=0.15)
    train, rows = partial(rl.train, X=X, y=y, optimizer=optimizer), {}
    runs = {
        (name, limit): partial(train, energy=energy, stop=rl.MaxIterations(limit))
        for name, energy in ENERGIES.items()
        for limit in [0, ITERATIONS]
    }
    seconds, fits = race({key: partial(run, net) for key, run in runs.items()}, 0.05)
    for name in ENERGIES:
        # A run of no iterations holds what is done only once, such as the clustering.
        time, fit = seconds[name, ITERATIONS] - seconds[name, 0], fits[name, ITERATIONS]
        # A run that ends by itself has built one more Jacobian, and found no step from it.
        jacobians = fit.n_iterations + (fit.stop_reason != rl.StopReason.ITERATION_CAP)
        rows[name] = np.array([time, _trials(runs[name, ITERATIONS], net)]) / jacobians
    table = pd.DataFrame(rows, index=["added", "trials"]).T.rename_axis("Energy")
    return table.assign(added=100 * (table.added / table.added[PLAIN] - 1))


def _medians(optimizer: rl.Optimizer) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the added time and the trial steps, with a column for each size."""
    table = pd.concat(
        {
            str(size): pd.concat(_measured(size, seed, optimizer) for seed in range(n_seeds))
            .groupby("Energy", sort=False)
            .median()
            for size, n_seeds in zip(SIZES, SEEDS, strict=True)
        },
        axis=1,
    ).swaplevel(axis=1)
    return table["added"], table["trials"]


def _percent(added: pd.DataFrame) -> pd.DataFrame:
    return added.map(lambda share: f"{round(share):+,d}%")


def energies() -> pd.DataFrame:
    """What a robust energy adds to one Jacobian and one trial step."""
    added, trials = _medians(OneTrial())
    if (trials != 1).any(axis=None):
        raise RuntimeError(f"Some first trials were refused:\n{trials}")
    bars = (added <= 30).all(axis=1).map(verdict)
    return _percent(added).assign(**{"Bar: 30%": bars}).drop(PLAIN)


def energy_runs() -> pd.DataFrame:
    """The same in ordinary runs, with their trial steps for each Jacobian."""
    added, trials = _medians(rl.LevenbergMarquardt())
    return _percent(added) + trials.map(" ({:.1f})".format)
