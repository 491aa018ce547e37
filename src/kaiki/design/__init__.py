"""A formula bound to its data: levels, centres and shifts, and the rows as blocks of a matrix."""
