"""Results as Documents and as JSON: all the prose, and the working."""
