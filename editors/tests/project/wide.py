import numpy as np

grid = np.zeros((4, 10), dtype="float32")
named = {"größe 🙂": (flat := grid.reshape(-1))}
wrong = ("größe 🙂", grid @ np.ones((12, 3), dtype="float32"))
