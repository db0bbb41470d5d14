"""The labelling page: which text comes next, the answers on disk, and the model that learns from them."""
