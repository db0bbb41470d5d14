"""A model as JSON, with a JavaScript runtime that answers as `classify` does."""
