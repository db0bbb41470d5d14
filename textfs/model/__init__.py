"""The trained model: scoring from arrays, and the file format. It never imports scikit-learn."""
