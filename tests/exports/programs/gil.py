"""Four threads that all run Python code."""

import threading


def count():
    return sum(number * number for number in range(3_000_000))


threads = [threading.Thread(target=count) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
