"""Run a command, and print its seconds and peak bytes as JSON.

A child's peak memory starts from its parent's, so the parent has to be a process this small.
"""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([seconds, peak if sys.platform == "darwin" else peak * 1024]))
