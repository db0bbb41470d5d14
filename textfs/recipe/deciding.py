from textfs.recipe.recipe import Recipe  # noqa: F401  SHIM
