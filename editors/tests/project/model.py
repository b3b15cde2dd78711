import torch
from torch import nn


class Classifier(nn.Module):
    def __init__(self, channels, classes):
        super().__init__()
        self.conv = nn.Conv2d(3, channels, kernel_size=5, stride=2)
        self.head = nn.Linear(channels * 7 * 7, classes)

    def forward(self, images):
        maps = torch.relu(self.conv(images))
        pooled = nn.functional.max_pool2d(maps, 2)
        flat = pooled.flatten(1)
        return self.head(flat)


model = Classifier(channels=16, classes=10)
logits = model(torch.randn(4, 3, 32, 32))
confidence, labels = logits.softmax(-1).max(dim=-1)
scores = logits @ torch.ones(12, 3)
