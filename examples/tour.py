"""Ordinary, unannotated code. `livetype types examples/tour.py` describes it without running it."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.decomposition import PCA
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

points = np.random.default_rng(0).normal(size=(200, 12))
pca = PCA(n_components=3).fit(points)
covariance = points.T @ points

sales = pd.read_csv(Path(__file__).parent / "sales.csv", parse_dates=["day"])
weekday = sales["day"].dt.day_name()
groups = sales.groupby(weekday)
totals = groups["units"].sum()
sales["revenue"] = sales["units"] * sales["price"]
by_region = sales.groupby("region", as_index=False)["revenue"].sum()
