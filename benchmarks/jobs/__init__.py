"""Every job. A group is a module with a list called JOBS."""

from benchmarks.jobs import (
    fitting,
    inference,
    large,
    prediction,
    processes,
    reading,
    reports,
    selection,
    shapes,
    web,
)

# The cluster comes last, because its idle workers would disturb the other timings.
GROUPS = fitting, inference, selection, reading, shapes, prediction, reports, web, processes, large
JOBS = [job for group in GROUPS for job in group.JOBS]
