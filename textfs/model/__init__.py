"""The trained model. Blocks give a text its scores, and a head turns them into an answer.

Nothing here imports scikit-learn.
"""
