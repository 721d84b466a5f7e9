"""It only waits."""

import time

time.sleep(1)
