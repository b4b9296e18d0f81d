"""Send 20 users at once through upload, a default pattern analysis and the Excel report.

python -m benchmarks.many_users

Each keeps opening tabs while their run waits. They all run on this machine, beside the server.
"""

import tempfile
import time

import numpy as np
import psutil

from benchmarks.timing import machine, print_header, print_row
from tests.browser.driver import Server
from tests.hosting.load import crowd

if __name__ == "__main__":
    print(machine())
    print_header(
        "Round",
        "Whole (s)",
        "Tabs opened",
        "Median (s)",
        "95th percentile (s)",
        "Web app after (MB)",
        "Workers after (MB)",
    )
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        try:
            process = psutil.Process(server.process.pid)
            for name, n_users in [("One user", 1), *((f"20 users, {n}", 20) for n in (1, 2, 3))]:
                start = time.perf_counter()
                waits = [
                    s for user in crowd(server, n_users, n_rows=836) for s in user.page_seconds
                ]
                workers = sum(child.memory_info().rss for child in process.children())
                print_row(
                    name,
                    f"{time.perf_counter() - start:.0f}",
                    f"{len(waits):,}",
                    *(f"{wait:.2f}" for wait in np.percentile(waits, [50, 95])),
                    *(f"{size / 1e6:.0f}" for size in (process.memory_info().rss, workers)),
                )
        finally:
            server.stop()
