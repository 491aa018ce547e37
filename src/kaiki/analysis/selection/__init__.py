"""Variable selection.

A search is a generator: it yields the models it wants scored and is sent their scores. So the
searches of many resamples can advance side by side, and all their refits share each pass.
"""
