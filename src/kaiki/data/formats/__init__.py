"""Each format, from a path to grids of cells that have no type yet."""
