"""Large and wide data, the size limits, and threads."""

import os
import resource
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.linalg
from joblib import Parallel, delayed, parallel_config

import robustlearn as rl
from robustlearn.inputs import Array

from .clock import in_fresh_process, memory, race, timed
from .report import by_row, verdict

SPARE_MIB = 256  # what a refusal may use, beyond its input


def friedman(n: int, n_inputs: int = 8) -> rl.datasets.Problem:
    """A smooth function, with noise of size 1 and a tenth of its targets raised by 8 to 25."""
    return rl.datasets.friedman(1, n=n, n_inputs=n_inputs, gross_share=0.1)


def default_fit(n: int, n_inputs: int) -> dict[str, Any]:
    """Fit the estimator, and predict at every row. Run it in a fresh process."""
    problem, model = friedman(n, n_inputs), rl.RobustNetRegressor(random_state=0)
    fitting, _ = timed(lambda: model.fit(problem.X, problem.y))
    predicting, _ = timed(lambda: model.predict(problem.X))
    low, high = model.predict_interval(problem.X_test, level=0.9)
    new = problem.y_test_measured
    return {
        "Fit (s)": fitting,
        "Predict (s)": predicting,
        "Peak memory (MiB)": memory("VmHWM"),
        "True RMSE / noise": problem.true_rmse(model),
        "90% intervals cover (%)": 100 * np.mean((low <= new) & (new <= high)),
    }


def rows() -> pd.DataFrame:
    """RobustNetRegressor on 100,000 and 1,000,000 rows of 8 inputs."""
    runs = {f"{n:,} rows": in_fresh_process(default_fit, n, 8) for n in [10**5, 10**6]}
    table = pd.DataFrame(runs).rename_axis("Measure")
    small, large = (table[name] for name in runs)
    growth, seconds = large["Fit (s)"] / small["Fit (s)"], large["Fit (s)"]
    table["Bar at a million"] = [
        f"12 times the smaller: {verdict(growth <= 12)}; aim, 60: {verdict(seconds <= 60)}",
        "",
        f"1,024: {verdict(large['Peak memory (MiB)'] <= 1024)}",
        f"0.1: {verdict(large['True RMSE / noise'] < 0.1)}",
        f"86 to 94: {verdict(86 <= large['90% intervals cover (%)'] <= 94)}",
    ]
    return table


def wide() -> pd.DataFrame:
    """RobustNetRegressor on 500 inputs, of which five matter."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    runs = {}
    for n in [300, 2_000]:
        problem = friedman(n, 500)
        peer = HistGradientBoostingRegressor(loss="absolute_error", random_state=0)
        runs[f"{n:,} rows"] = in_fresh_process(default_fit, n, 500) | {
            "True RMSE / noise, boosting": problem.true_rmse(peer.fit(problem.X, problem.y)),
            "True RMSE / noise, a constant": problem.y_test.std(),
        }
    return pd.DataFrame(runs).rename_axis("Measure")


def _refusals() -> pd.DataFrame:
    """Go just past each limit in the manual, with too little memory to attempt the work."""
    random = np.random.default_rng(0)
    X, many_inputs = random.normal(size=(200_000, 3)), random.normal(size=(200, 5_001))
    y, few = X[:, 0], (many_inputs[:, :1], many_inputs[:, 1])
    net, decay = rl.MLP(1, 1_667, rng=0), rl.Evidence(warm_up=0)
    calls = {
        "`train` by LM: 5,002 weights": partial(rl.train, net, *few),
        "`Evidence`, with Adam": partial(rl.train, net, *few, optimizer=rl.Adam(), penalty=decay),
        "`grow`": partial(rl.grow, net, *few, max_units=2_000),
        "`prune`": partial(rl.prune, net, *few),
        "`RobustNetRegressor`: 1,001 inputs": partial(
            rl.RobustNetRegressor().fit, many_inputs[:, :1_001], y[:200]
        ),
        "`KernelNetwork`: 4,001 samples": partial(rl.KernelNetwork, X[:4_001]),
        "`leave_one_out_residuals`: 5,001 columns": partial(
            rl.leave_one_out_residuals, many_inputs, y[:200]
        ),
        "`grow_rbf`: 200,000 × 501 units": partial(rl.grow_rbf, X, y, max_units=501),
        "`representative_subset`: 200,000 × 3 × 170,000": partial(
            rl.representative_subset, X, 170_000
        ),
        "`BallMethod`: 200,000 × 251 balls": partial(
            rl.train, rl.Linear(3), X, y, energy=rl.BallMethod(251)
        ),
        "`cluster_samples`: 200,000 × 501 neighbours": partial(
            rl.cluster_samples, X, y, neighbours=501
        ),
    }
    cap = int((memory("VmSize") + SPARE_MIB) * 2**20)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    table = {}
    for name, call in calls.items():
        seconds, outcome = timed(partial(_outcome, call))
        table[name] = {"Outcome": outcome, "Time (ms)": 1e3 * seconds}
    return by_row(table, "Past the limit")


def _outcome(call: Callable[[], object]) -> str:
    try:
        call()
    except ValueError as error:
        names_limit = any(words in str(error) for words in ["at most", "limit of", "takes 1 to"])
        return "refused" if names_limit else f"**{error}**"
    except MemoryError:
        return "**out of memory**"
    return "**accepted**"


def refusals() -> pd.DataFrame:
    """A call past each size limit, under a memory cap."""
    return in_fresh_process(_refusals, threads=1)


def clustering() -> pd.DataFrame:
    """cluster_samples on 10,000 and 100,000 samples."""
    table = {}
    for n_inputs in [1, 4, 8, 12, 20]:
        calls = {}
        for n in [10_000, 100_000]:
            problem = rl.datasets.make_problem(
                1, lambda *x: np.sin(sum(x)), [(-1, 1)] * n_inputs, n=n, gross_share=0.1
            )
            calls[f"{n:,} samples (s)"] = partial(rl.cluster_samples, problem.X, problem.y)
        seconds, _ = race(calls, 4.0)
        small, large = seconds.values()
        fit, _ = timed(partial(rl.RobustNetRegressor(random_state=0).fit, problem.X, problem.y))
        table[str(n_inputs)] = seconds | {
            "Ratio": large / small,
            "Bar: 15": verdict(large <= 15 * small),
            "A default fit on 100,000 (s)": fit,
            "Bar: that fit": verdict(large <= fit),
        }
    return by_row(table, "Inputs")


def _refit_by_lstsq(design: Array, y: Array) -> Array:
    return np.linalg.lstsq(design, y)[0]


def _refit_by_normal_equations(design: Array, y: Array) -> Array:
    return scipy.linalg.lapack.dposv(design.T @ design, design.T @ y)[1]


def _by_refitting(fit: Callable[[Array, Array], Array], design: Array, y: Array) -> Array:
    left_out = (fit(np.delete(design, p, axis=0), np.delete(y, p)) for p in range(len(y)))
    return np.array([y[p] - design[p] @ weights for p, weights in enumerate(left_out)])


def loo() -> pd.DataFrame:
    """Leave-one-out in closed form, against 1,000 refits."""
    refits = {"`lstsq`": _refit_by_lstsq, "normal equations": _refit_by_normal_equations}
    table, random = {}, np.random.default_rng(0)
    for n_columns in [5, 20, 50]:
        design, y = random.normal(size=(1_000, n_columns)), random.normal(size=1_000)
        calls = {name: partial(_by_refitting, fit, design, y) for name, fit in refits.items()}
        seconds, results = race(calls | {"": partial(rl.leave_one_out_residuals, design, y)}, 0.1)
        row: dict[str, Any] = {"Closed form (ms)": 1e3 * seconds[""]}
        for name in refits:
            np.testing.assert_allclose(results[""], results[name], atol=1e-9)
            speed_up = seconds[name] / seconds[""]
            row[f"Speed-up over {name}"] = f"{speed_up:.0f}: {verdict(speed_up >= 100)}"
        table[str(n_columns)] = row
    return by_row(table, "Columns")


def _wall_times() -> dict[str, float]:
    problem = friedman(2_000)
    X, y, net = problem.X, problem.y / 10, rl.MLP(8, 20, rng=0)
    design, estimator = net.jacobian(X), rl.RobustNetRegressor(random_state=0)
    jobs = {
        "`train`": partial(rl.train, net, X, y, stop=rl.MaxIterations(40)),
        "`RBF.predict`": partial(rl.RBF(X[:500], 1.0).predict, X),
        "`RobustNetRegressor`": lambda: estimator.fit(X[:400], y[:400]).predict_interval(X),
        "`leave_one_out_residuals`": partial(rl.leave_one_out_residuals, design, y, 1e-3),
        "`grow_rbf`": partial(rl.grow_rbf, X, y, max_units=30),
        "`prune`": partial(rl.prune, net, X[:400], y[:400], stop=rl.MaxIterations(3)),
    }
    return {
        name: min(timed(job, time.perf_counter)[0] for _ in range(3)) for name, job in jobs.items()
    }


def _wall_times_in_workers(threads: int) -> dict[str, float]:
    with parallel_config("loky", inner_max_num_threads=threads, idle_worker_timeout=1):
        return pd.DataFrame(Parallel(2)(delayed(_wall_times)() for _ in range(2))).mean().to_dict()


def threads() -> pd.DataFrame:
    """Wall time with the default BLAS threads, over that with one."""
    one, default = (pd.Series(in_fresh_process(_wall_times, threads=n)) for n in [1, 0])
    # joblib would give each of two workers half of the cores. Giving each all is the worse case.
    alone, crowded = (pd.Series(_wall_times_in_workers(n)) for n in [1, os.cpu_count()])
    columns = {"One thread (ms)": 1e3 * one, "Default threads / one": default / one}
    return pd.DataFrame(columns | {"The same, in two workers": crowded / alone}).rename_axis("Call")
