"""A busy loop, beside two threads that sleep."""

import threading
import time


def heartbeat():
    time.sleep(600)


def work():
    end = time.process_time() + 0.6
    while time.process_time() < end:
        sum(range(10000))


for _ in range(2):
    threading.Thread(target=heartbeat, daemon=True).start()
work()
