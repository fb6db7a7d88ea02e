"""The stopwatch that the benchmarks share."""

import time


def timed(job, *arguments, clock=time.process_time, **keywords):
    """The job's result, and its seconds: of CPU, by default."""
    began = clock()
    result = job(*arguments, **keywords)
    return result, clock() - began
