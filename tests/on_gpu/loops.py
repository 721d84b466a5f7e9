"""Training loops in PyTorch: `python loops.py NAME`. The first four have one common fault each."""

import random
import statistics
import sys
import time
from pathlib import Path

import torch

DEVICE = "cuda"


def trainer(width, depth=4):
    layers = [layer for _ in range(depth) for layer in (torch.nn.Linear(width, width), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers).to(DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def step(batch):
        optimizer.zero_grad()
        with torch.autocast(DEVICE, dtype=torch.bfloat16):  # or fp32 would be a second fault
            loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        return loss

    return step


class Noise(torch.utils.data.Dataset):
    def __len__(self):
        return 64 * 60

    def __getitem__(self, _index):
        return torch.tensor([random.gauss(0, 1) for _ in range(2048)])


def slow_loader():
    step = trainer(2048)
    for batch in torch.utils.data.DataLoader(Noise(), batch_size=64, pin_memory=True):
        step(batch.to(DEVICE, non_blocking=True))


def tiny_kernels(steps=5000):
    state = torch.zeros(64, device=DEVICE)
    for _ in range(steps):
        state = (state * 0.9 + 1).tanh()


def pageable_copies():
    step, batch = trainer(1024, depth=1), torch.randn(65536, 1024)
    for _ in range(60):
        step(batch.to(DEVICE))


def sync_each_step():
    step, batch = trainer(2048), torch.randn(16384, 2048, device=DEVICE)
    for _ in range(200):
        scale = sum(random.random() for _ in range(50000)) / 25000  # work that could overlap the GPU's
        step(batch * scale).item()


def healthy():
    step, batch = trainer(4096), torch.randn(8192, 4096, device=DEVICE)
    for _ in range(50):
        step(batch)


def forked_loader():
    """Its workers are forked after CUDA has started, anew for each epoch."""
    step, data = trainer(1024), torch.utils.data.TensorDataset(torch.randn(64 * 50, 1024))
    loader = torch.utils.data.DataLoader(data, batch_size=64, num_workers=2, pin_memory=True)
    for _ in range(3):
        for (batch,) in loader:
            step(batch.to(DEVICE, non_blocking=True))


def compiled():
    """It writes the median of its steps' seconds to step_seconds."""
    blocks = (torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True) for _ in range(12))
    model = torch.compile(torch.nn.Sequential(*blocks).to(DEVICE))
    optimizer, batch = torch.optim.SGD(model.parameters(), lr=0.001), torch.randn(32, 128, 512, device=DEVICE)
    seconds = []
    for _ in range(200):
        start = time.perf_counter()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    Path("step_seconds").write_text(str(statistics.median(seconds[50:])))


def long_job(seconds, status):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        forked_loader()
        time.sleep(1)
    Path("finished").touch()
    sys.exit(status)


def endless():
    while True:
        healthy()
        torch.cuda.synchronize()


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(int, sys.argv[2:]))
    torch.cuda.synchronize()
