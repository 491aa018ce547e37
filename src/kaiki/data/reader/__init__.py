"""From grids to typed pieces: which rows count, and how each column is read."""
