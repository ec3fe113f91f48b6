from fractions import Fraction

import numpy as np
import pytest

import robustlearn as rl


def refit(design, y, ridge=0.0, weights=None, groups=None):
    n, m = design.shape
    roots = np.ones(n) if weights is None else np.sqrt(weights)
    groups = np.arange(n) if groups is None else np.asarray(groups)
    targets, result = y.reshape(n, -1), np.empty(y.shape).reshape(n, -1)
    for label in set(groups):
        out = groups == label
        a = np.vstack([(roots[:, None] * design)[~out], np.sqrt(ridge) * np.eye(m)])
        b = np.vstack([(roots[:, None] * targets)[~out], np.zeros((m, targets.shape[1]))])
        result[out] = targets[out] - design[out] @ np.linalg.lstsq(a, b, rcond=None)[0]
    return result.reshape(y.shape)


def test_constant_model():
    residuals = rl.leave_one_out_residuals(np.ones((3, 1)), [1, 2, 3])
    np.testing.assert_allclose(residuals, [-1.5, 0, 1.5], atol=1e-14)
    assert residuals @ residuals == pytest.approx(4.5)


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("repeats", [False, True])
def test_equals_refitting(seed, repeats):
    rng = np.random.default_rng(seed)
    design, y = rng.normal(size=(30, 5)), rng.normal(size=(30, 2) if seed % 2 else 30)
    needless = np.c_[design[:, 0], design[:, 1] - design[:, 2], np.zeros(30)]
    design = np.c_[design, needless if repeats else rng.normal(size=(30, 3))]
    ridge = [0.0, 0.7, rng.uniform(size=8) * (np.arange(8) > 0)][seed % 3]
    weights = np.r_[0, 1e-200, 1e-9, 1e7, rng.uniform(0.1, 3, 26)] if seed % 4 > 1 else None
    groups = rng.integers(rng.integers(3, 20), size=30) if seed >= 12 else None
    np.testing.assert_allclose(
        rl.leave_one_out_residuals(design, y, ridge, weights, groups),
        refit(design, y, ridge, weights, groups),
        atol=1e-8,
    )


def test_ill_conditioned_polynomial_equals_refitting_in_a_sound_basis():
    x = np.linspace(0, 1, 40)
    y = np.sin(6 * x) + np.random.default_rng(0).normal(0, 0.1, 40)
    powers = np.vander(x, 14)
    assert np.linalg.cond(powers) > 1e9
    sound = np.polynomial.legendre.legvander(2 * x - 1, 13)
    np.testing.assert_allclose(rl.leave_one_out_residuals(powers, y), refit(sound, y), atol=1e-6)


@pytest.mark.parametrize("condition", 10.0 ** np.arange(11))
def test_digits_are_lost_with_the_condition_number_and_not_its_square(condition):
    rng = np.random.default_rng(0)
    sound, turn = (np.linalg.qr(rng.normal(size=(n, 6)))[0] for n in (40, 6))
    design = sound * np.geomspace(1, 1 / condition, 6) @ turn
    np.testing.assert_allclose(rl.leverages(design), (sound**2).sum(axis=1), atol=1e-14 * condition)


def test_units_of_columns_do_not_matter():
    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(20, 4)), rng.normal(size=20)
    found = rl.leave_one_out_residuals(design * [1e-200, 1e-9, 1e12, 1e200], y)
    np.testing.assert_allclose(found, refit(design, y), atol=1e-12)


def test_leverage_a_hair_below_one_against_exact_arithmetic():
    x, y = [1, 2, 3, 4, 10**8], [2, 1, 4, 3, 7]
    slope = Fraction(sum(a * b for a, b in zip(x[:4], y)), sum(a * a for a in x[:4]))
    found = rl.leave_one_out_residuals(x, y)[-1]
    assert found == pytest.approx(float(y[-1] - slope * x[-1]), rel=1e-6)


@pytest.mark.parametrize("groups", [None, np.arange(12) // 3])
def test_more_columns_than_rows_with_a_tiny_ridge(groups):
    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(12, 30)), rng.normal(size=12)
    found = rl.leave_one_out_residuals(design, y, 1e-10, groups=groups)
    np.testing.assert_allclose(found, refit(design, y, 1e-10, groups=groups), atol=1e-6)


def test_leverage_one_is_explained():
    with pytest.raises(ValueError, match="Row 0 has leverage 1"):
        rl.leave_one_out_residuals([[1, 0], [1, 1]], [3, 5])
    rare = np.c_[np.ones(6), np.arange(6) >= 4]
    with pytest.raises(ValueError, match="group of row 4 has leverage 1"):
        rl.leave_one_out_residuals(rare, np.arange(6), groups=list("aabbcc"))
    with pytest.raises(ValueError, match="leverage 1"):
        rl.generalized_cross_validation([[1, 0], [1, 1]], [3, 5])


def test_design_of_zeros_predicts_zero():
    for groups in (None, [0, 0, 1]):
        found = rl.leave_one_out_residuals(np.zeros((3, 2)), [1, 2, 3], groups=groups)
        assert found.tolist() == [1, 2, 3]


@pytest.mark.parametrize("size", [1, 50_000])
def test_two_hundred_thousand_rows(size):
    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(200_000, 4)), rng.normal(size=200_000)
    groups = np.arange(200_000) // size if size > 1 else None
    weights = np.linalg.lstsq(design[size:], y[size:], rcond=None)[0]
    found = rl.leave_one_out_residuals(design, y, groups=groups)
    np.testing.assert_allclose(found[:size], y[:size] - design[:size] @ weights, atol=1e-10)


def test_leverages_and_gcv_against_the_hat_matrix():
    rng = np.random.default_rng(0)
    design, y, s = rng.normal(size=(15, 4)), rng.normal(size=15), rng.uniform(0.5, 2, 15)
    hat = design @ np.linalg.solve(design.T * s @ design + 0.4 * np.eye(4), design.T * s)
    np.testing.assert_allclose(rl.leverages(design, 0.4, s), hat.diagonal())
    expected = np.average((y - hat @ y) ** 2, weights=s) / (1 - hat.trace() / 15) ** 2
    assert rl.generalized_cross_validation(design, y, 0.4, s) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, 2]}, "lengths differ"),
        ({"y": [1, np.nan, 2]}, "y holds a missing value"),
        ({"ridge": -1}, "ridge"),
        ({"ridge": [1, 2]}, "ridge"),
        ({"groups": [1, 2]}, "groups has 2 rows"),
        ({"groups": ["a", None, "b"]}, "groups holds a missing value in row 1"),
        ({"groups": [0, 1, np.nan]}, "groups holds a missing value in row 2"),
        ({"design": np.ones((3, 5001))}, "5,000"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        rl.leave_one_out_residuals(**{"design": [1, 1, 1], "y": [1, 2, 3]} | change)


@pytest.mark.parametrize("groups", [None, np.arange(20) // 3])
def test_linearised_is_exact_for_a_linear_model(groups):
    rng = np.random.default_rng(0)
    X, y, s = rng.normal(size=(20, 2)), rng.normal(size=(20, 2)), rng.uniform(0.5, 2, 20)
    fit = rl.train(rl.Linear(2, n_outputs=2), X, y, penalty=rl.WeightDecay(3), sample_weight=s)
    expected = refit(np.c_[X, np.ones(20)], y, np.array([3, 3, 0]), s, groups)
    np.testing.assert_allclose(
        rl.linearised_leave_one_out(fit, X, y, s, groups), expected, atol=1e-6
    )


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_linearised_is_near_real_refits_of_a_network(n_outputs):
    x = np.linspace(-1, 1, 30)
    y = np.c_[np.sin(3 * x), x**2] + np.random.default_rng(0).normal(0, 0.1, (30, 2))
    y, decay = y[:, :n_outputs].squeeze(), rl.WeightDecay(0.01)
    fit = rl.train(rl.MLP(1, 3, n_outputs=n_outputs, rng=0), x, y, penalty=decay)
    refits = [rl.train(fit.model, x, y, penalty=decay, sample_weight=s) for s in 1 - np.eye(30)]
    real = np.array([other.residuals[p] for p, other in enumerate(refits)])
    # The median, because the two end rows are too influential for any linearisation.
    gap = np.median(np.abs(rl.linearised_leave_one_out(fit, x, y) - real))
    assert gap < 0.3 * np.median(np.abs(fit.residuals - real))


def test_linearised_refuses_other_samples():
    fit = rl.train(rl.Linear(1), [0, 1, 2, 3], [0, 2, 1, 3])
    for x, y in [([0, 1, 2], [0, 2, 1]), ([0, 1, 2, 3], [3, 1, 2, 0])]:
        with pytest.raises(ValueError, match="trained on"):
            rl.linearised_leave_one_out(fit, x, y)
