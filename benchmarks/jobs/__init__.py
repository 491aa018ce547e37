"""Every job. A group is a module with a list called JOBS."""

from benchmarks.jobs import fitting, inference, processes, reading, selection

JOBS = [*fitting.JOBS, *inference.JOBS, *selection.JOBS, *reading.JOBS, *processes.JOBS]
