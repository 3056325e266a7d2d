"""Work for the replicate runner's tests, in a module that worker processes can import."""

import os
import signal
import time
from pathlib import Path

import numpy as np


class Prepared:
    """Counts its arrivals in other processes, as files in `folder`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.table = np.arange(200_000.0)

    def __setstate__(self, state):
        self.__dict__.update(state)
        with (self.folder / f"arrived-{os.getpid()}").open("a") as log:
            log.write("x")


def draw(prepared, cell, seeds):
    values = [np.random.default_rng(seed).choice(prepared.table, 3) * cell[0] for seed in seeds]
    return {"values": np.array(values), "seed": seeds}


def draw_slowly(prepared, cell, seeds):
    time.sleep(0.02)
    return draw(prepared, cell, seeds)


def draw_or_die(prepared, cell, seeds):
    """The first worker to reach the second cell is killed in the middle of its batch."""
    if cell == (2,):
        try:
            (prepared.folder / "killed").touch(exist_ok=False)
        except FileExistsError:
            pass
        else:
            os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
    return draw_slowly(prepared, cell, seeds)


def die(prepared, cell, seeds):
    os._exit(1)


def where(prepared, cell, seeds):
    from threadpoolctl import threadpool_info

    from pgrfast.parallel import has_cluster

    assert not has_cluster()  # or a job's own distances would be sent round the cluster

    blas = max(pool["num_threads"] for pool in threadpool_info())
    return {"pid": np.full(len(seeds), os.getpid()), "blas": np.full(len(seeds), blas)}
