"""R's formula notation: parsed into a tree and expanded into terms, never run as code."""
