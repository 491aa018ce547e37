"""Every job. A group is a module with a list called JOBS."""

from benchmarks.jobs import (
    features,
    fitting,
    floors,
    inference,
    large,
    prediction,
    processes,
    reading,
    reports,
    scaling,
    selection,
    shapes,
    web,
)

# The cluster comes last, because its idle workers would disturb the other timings.
GROUPS = (
    *(fitting, inference, selection, features, shapes, floors, prediction),
    *(reading, reports, web, processes, scaling, large),
)
JOBS = [job for group in GROUPS for job in group.JOBS]
