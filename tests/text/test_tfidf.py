import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from textfs.text.tfidf import inverse_document_frequency, tfidf


def test_tfidf_equals_scikit_learn_with_empty_rows_across_blocks():
    counts = np.random.default_rng(0).poisson(0.4, (3100, 12))
    counts[[0, 1023, 3099]] = counts[1024:2048] = 0
    idf = inverse_document_frequency(np.count_nonzero(counts, axis=0), len(counts))
    ours = sparse.csr_array(tuple(tfidf(sparse.csr_array(counts), idf)), shape=counts.shape)
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    np.testing.assert_allclose(ours.toarray(), expected.toarray(), atol=1e-6)
