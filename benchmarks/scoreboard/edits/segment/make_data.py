from pathlib import Path

import numpy as np
from PIL import Image

rng = np.random.default_rng(0)
for folder in ("images", "masks"):
    Path("data", folder).mkdir(parents=True, exist_ok=True)
for number in range(10):
    Image.fromarray(rng.integers(0, 255, (40, 40, 3), dtype="uint8")).save(f"data/images/{number}.png")
    Image.fromarray(rng.integers(0, 3, (40, 40), dtype="uint8")).save(f"data/masks/{number}.png")
