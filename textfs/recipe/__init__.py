"""From options and the facts of a corpus to one complete recipe, and from a recipe to its command."""
