"""FSA-DFI: a small learner for each feature, and the features whose fuzzy memberships cover the samples best."""
