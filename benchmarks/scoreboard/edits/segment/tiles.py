import os
import random

import numpy as np
import torch
from PIL import Image

MEAN = np.array([0.45, 0.44, 0.40], dtype=np.float32)


class Tiles(torch.utils.data.Dataset):
    def __init__(self, root, size, augment=False):
        self.root, self.size, self.augment = root, size, augment
        self.names = sorted(os.listdir(os.path.join(root, "images")))

    def __len__(self):
        return len(self.names)

    def __getitem__(self, index):
        name = self.names[index]
        image = Image.open(os.path.join(self.root, "images", name)).convert("RGB").resize((self.size, self.size))
        mask = Image.open(os.path.join(self.root, "masks", name)).convert("L").resize((self.size, self.size), 0)
        pixels = np.array(image).astype(np.float32) / 255 - MEAN
        pixels = pixels.transpose(2, 0, 1)
        labels = np.array(mask)
        if self.augment and random.random() < 0.5:
            pixels = pixels * 0.9
        return torch.tensor(pixels), torch.from_numpy(labels).long()
