"""Time commands by themselves and under `livetype record`.

    recording.py [--python PYTHON] [--rounds N] training    a PyTorch loop, which needs torch in PYTHON
    recording.py [--python PYTHON] [--rounds N] FOLDER ARGUMENT...    PYTHON with these arguments, in FOLDER

Plain and recorded runs take turns, and the best of each is compared: wall time, then processor time, which
other work on the machine disturbs less. Both include every start-up. Recordings go to a temporary folder.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRAINING = """
import torch
from torch import nn

torch.set_num_threads(1)

class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 2048

    def __getitem__(self, index):
        image = torch.randn(3, 16, 16)
        return {"image": image, "label": index % 10}

class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x):
        change = self.norm(self.conv(x))
        return (x + change).relu()

model = nn.Sequential(nn.Conv2d(3, 16, 3), Block(16), Block(16), nn.Flatten(), nn.Linear(16 * 14 * 14, 10))
optimizer = torch.optim.Adam(model.parameters())
for epoch in range(8):
    for batch in torch.utils.data.DataLoader(Images(), batch_size=32, shuffle=True):
        logits = model(batch["image"])
        loss = nn.functional.cross_entropy(logits, batch["label"])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
"""


def timed(command, folder, environment):
    def spent():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    status = subprocess.run(command, cwd=folder, env=environment, capture_output=True).returncode
    return status, *(now - then for now, then in zip(spent(), before, strict=True))


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("folder")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, plain = given.folder, [given.python, *given.arguments]
        if folder == "training":
            folder, plain = scratch, [given.python, "train.py"]
            Path(scratch, "train.py").write_text(TRAINING)
        environment = {**os.environ, "XDG_DATA_HOME": scratch}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        record = [sys.executable, "-P", "-m", "livetype_server", "record"]
        commands = plain, [*record, "--", *plain]
        # The first round only writes bytecode.
        rounds = [[timed(each, folder, environment) for each in commands] for _ in range(given.rounds + 1)][
            1:
        ]
        listed = subprocess.check_output([*record, "--list"], cwd=folder, env=environment, text=True)
    print(f"{listed.splitlines()[0]}; exit statuses {sorted({run[0] for each in rounds for run in each})}")
    for column, name in ((1, "wall"), (2, "processor")):
        alone, recorded = (min(each[side][column] for each in rounds) for side in (0, 1))
        print(f"{name}: {alone:.2f} s alone, {recorded:.2f} s recorded, {recorded / alone:.2f} times")


if __name__ == "__main__":
    main()
