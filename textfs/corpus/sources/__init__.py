"""Where documents come from: folders, archives, streams and memory."""
