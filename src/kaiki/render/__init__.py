"""A Document in each format. Renderers know no statistics."""
