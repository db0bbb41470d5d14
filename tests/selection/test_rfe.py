import numpy as np
from sklearn.datasets import make_classification
from sklearn.feature_selection import RFE as ReferenceRFE
from sklearn.svm import LinearSVC

from textfs.selection import RFE


def test_one_at_a_time_it_is_scikit_learns_elimination():
    X, y = make_classification(200, 15, n_informative=6, n_classes=3, random_state=0)
    reference = ReferenceRFE(LinearSVC(class_weight="balanced", dual=False, tol=1e-6), n_features_to_select=4).fit(X, y)
    ours = RFE(k=4, keep=0.99).fit(X, y)
    assert list(ours.get_support()) == list(reference.support_)
    dropped = ~reference.support_
    assert list(np.argsort(-ours.scores_[dropped])) == list(np.argsort(reference.ranking_[dropped]))


def test_on_text_it_finds_the_telling_terms_from_a_pool(topical):
    selector = RFE(k=20, pool=80).fit(*topical(documents=500))
    assert len(selector.selected_) == 20
    assert np.mean(selector.selected_ >= 120) >= 0.9
    assert (np.diff(selector.scores_[selector.selected_]) <= 0).all()
