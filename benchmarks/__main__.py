"""Run the chosen jobs and print the table. The exit status is 1 if kaiki fails or disagrees."""

import argparse
import sys

from benchmarks import harness, report
from benchmarks.jobs import JOBS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help="run the jobs whose name contains any of these")
    parser.add_argument("--only", default="", help="time only contenders whose name contains this")
    parser.add_argument("--list", action="store_true", help="name the jobs, and run none")
    options = parser.parse_args()

    jobs = [job for job in JOBS if any(part in job.name for part in options.parts or [""])]
    if not jobs:
        parser.error("no job's name contains that; --list names them")
    if options.list:
        print(*(job.name for job in jobs), sep="\n")
        return 0

    results = []
    for job in jobs:
        results.append(harness.run(job, options.only))
        print(report.details(results[-1]), file=sys.stderr, flush=True)
    print(report.markdown(results))
    return int(any(timing.problem for result in results for timing in result.kaiki))


if __name__ == "__main__":
    sys.exit(main())
