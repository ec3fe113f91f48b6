import numpy as np
import pytest

import robustlearn as rl


def ridge_fit(X, y, rows, widths, ridge, weights):
    """Refit from nothing; return the residuals and the objective."""
    design = rl.RBF(X[rows], widths).design(X) if len(rows) else np.ones((len(X), 1))
    ridges = np.r_[np.full(len(rows), ridge), 0]
    w = np.linalg.solve(design.T * weights @ design + np.diag(ridges), design.T * weights @ y)
    residuals = y - design @ w
    return residuals, (weights @ residuals**2 + ridges @ w**2).sum()


def data(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (40, 2))
    y = np.c_[np.sin(3 * X[:, 0]), X[:, 1] ** 2] + rng.normal(0, 0.05, (40, 2))
    return X, y, np.r_[0, rng.uniform(0.5, 2, 39)]


@pytest.mark.parametrize("rule", ["worst", "orthogonal"])
@pytest.mark.parametrize("seed", range(3))
def test_centres_equal_those_found_by_refitting(rule, seed):
    X, y, weights = data(seed)
    grown = rl.grow_rbf(X, y, rule=rule, widths=0.6, max_units=6, sample_weight=weights)
    rows = []
    for _ in range(6):
        residuals, _ = ridge_fit(X, y, rows, 0.6, 1e-3, weights)
        free = [p for p in range(1, 40) if p not in rows]
        if rule == "worst":
            rows.append(max(free, key=lambda p: residuals[p] @ residuals[p]))
        else:
            rows.append(min(free, key=lambda p: ridge_fit(X, y, [*rows, p], 0.6, 1e-3, weights)[1]))
    assert grown.rows.tolist() == rows
    residuals, _ = ridge_fit(X, y, rows, 0.6, 1e-3, weights)
    np.testing.assert_allclose(y - grown.model.predict(X), residuals, atol=1e-9)
    rest = np.average(np.delete(residuals, rows, 0) ** 2, 0, np.delete(weights, rows))
    assert grown.history["rest_error"][6] == pytest.approx(rest.mean() ** 0.5)


@pytest.mark.parametrize("groups", [None, np.arange(40) // 3])
def test_stops_by_leave_one_out_and_returns_that_network(groups):
    X, y, weights = data(0)
    grown = rl.grow_rbf(X, y, sample_weight=weights, groups=groups)
    size, errors = len(grown.rows), grown.history["leave_one_out_error"]
    assert grown.stop_reason == "no improvement"
    assert size == np.argmin(errors * np.exp(np.arange(len(errors)) / 39))
    ridges = np.r_[np.full(size, 1e-3), 0]
    expected = rl.leave_one_out_residuals(grown.model.design(X), y, ridges, weights, groups)
    np.testing.assert_allclose(grown.left_out_residuals, expected, atol=1e-9)


@pytest.mark.parametrize("energy", [rl.LeastSquares(), rl.Tukey()])
def test_rows_of_weight_zero_change_nothing(energy):
    X, y, _ = data(0)
    padded = rl.grow_rbf(
        np.r_[X, 50 * X], np.r_[y, y + 9], energy=energy, sample_weight=np.arange(80) < 40
    )
    plain = rl.grow_rbf(X, y, energy=energy)
    np.testing.assert_allclose(padded.model.predict(X), plain.model.predict(X), atol=1e-9)


def test_goal_ends_growth_at_the_first_size_that_meets_it():
    X, y, _ = data(0)
    grown = rl.grow_rbf(X, y, rule="worst", widths=0.6, goal=0.1)
    errors = grown.history["rest_error"]
    assert grown.stop_reason == "error goal" and errors[-1] <= 0.1 < errors[:-1].min()


@pytest.mark.parametrize("rule", ["worst", "orthogonal"])
@pytest.mark.parametrize("energy", [rl.Huber(), rl.Cauchy(), rl.Tukey(), rl.Reciprocal()])
def test_robust_growth_plants_no_unit_on_a_gross_error(rule, energy):
    p = rl.datasets.make_problem(0, lambda x: np.sin(4 * x), gross_size=(2, 4))
    plain = rl.grow_rbf(p.X, p.y, rule="worst", max_units=10)
    robust = rl.grow_rbf(p.X, p.y, rule=rule, max_units=10, energy=energy)
    assert p.is_gross[plain.rows].mean() > 0.5 and not p.is_gross[robust.rows].any()
    assert p.true_rmse(robust.model) < 0.08


@pytest.mark.parametrize("size", [1e6, 1e100])
def test_huge_errors_in_a_target_and_an_input_do_no_harm(size):
    p = rl.datasets.make_problem(1, lambda x: np.sin(4 * x), gross_share=0)
    X, y = p.X.copy(), p.y.copy()
    X[3], y[7] = size, size
    assert p.true_rmse(rl.grow_rbf(X, y, energy=rl.Tukey()).model) < 0.06


def test_a_sharp_real_peak_is_learnt():
    p = rl.datasets.make_problem(0, lambda x: 3 * np.exp(-((x / 0.1) ** 2)), n=200, gross_share=0)
    assert rl.grow_rbf(p.X, p.y, energy=rl.Tukey()).model.predict([0.0])[0] > 2.7


def test_other_units_give_the_same_network():
    X, y, _ = data(0)
    moved = X * [1e6, 1e-6] + [5e7, 0]
    first = rl.grow_rbf(X, y[:, 0], energy=rl.Cauchy()).model.predict(X)
    second = rl.grow_rbf(moved, 1e-5 * y[:, 0] + 1, energy=rl.Cauchy()).model.predict(moved)
    np.testing.assert_allclose((second - 1) * 1e5, first, atol=1e-6)


@pytest.mark.parametrize("energy", [rl.LeastSquares(), rl.Tukey()])
def test_constant_targets_constant_columns_and_repeated_rows(energy):
    X = np.c_[np.tile([0.0, 1, 2], 4), np.full(12, 0.1)]
    flat = rl.grow_rbf(X, np.full(12, 7.3), energy=energy)
    np.testing.assert_allclose(flat.model.predict(X), 7.3)
    grown = rl.grow_rbf(X, X[:, 0] ** 2, rule="worst", energy=energy)
    assert len(grown.rows) <= 3
    np.testing.assert_allclose(grown.model.predict(X), X[:, 0] ** 2, atol=0.05)


def test_many_rows():
    p = rl.datasets.make_problem(0, np.sin, (-3, 3), n=60_000, gross_share=0)
    assert p.true_rmse(rl.grow_rbf(p.X, p.y, widths=1.0, max_units=12).model) < 0.01


@pytest.mark.parametrize(
    "bad", [{"rule": "best"}, {"ridge": 0}, {"goal": -1}, {"max_units": 0}, {"widths": [1, 2]}]
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        rl.grow_rbf([0, 1, 2], [0, 1, 0], **bad)


def test_too_large_a_job_is_refused():
    with pytest.raises(ValueError, match="lower max_units to 1000"):
        rl.grow_rbf(np.arange(100_000), np.zeros(100_000), max_units=5000)
