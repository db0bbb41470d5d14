"""Which columns hold the text and the label, and what a label cell means."""
