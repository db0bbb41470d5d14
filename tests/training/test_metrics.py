import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from textfs.training import metrics


def test_scores_equal_scikit_learn_with_abstentions_and_absent_classes():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice([0, 1, 2, 4], 200), rng.choice([-1, 0, 1, 3], 200)
    expected = precision_recall_fscore_support(truth, predicted, labels=range(6), zero_division=0)
    np.testing.assert_allclose(metrics.class_scores(truth, predicted, 6), expected)
    macro = f1_score(truth, predicted, labels=[0, 1, 2, 4], average="macro", zero_division=0)
    assert metrics.macro_f1(truth, predicted) == pytest.approx(macro)


def test_calibration_error_weighs_each_bin_by_its_size():
    confidence, right = np.array([1.0, 0.9, 0.95, 0.55]), np.array([True, True, False, True])
    assert metrics.calibration_error(confidence, right) == pytest.approx(0.75 * (0.95 - 2 / 3) + 0.25 * 0.45)
