"""Nothing builds or calls this model. It has one mistake, which `livetype check` finds."""

from torch import nn


class Attention(nn.Module):
    def __init__(self, cfg):
        super().__init__()
        self.heads = cfg.heads
        self.qkv = nn.Linear(cfg.width, 3 * cfg.width)
        self.out = nn.Linear(2 * cfg.width, cfg.width)

    def forward(self, x):
        B, T, C = x.shape
        parts = self.qkv(x).view(B, T, 3, self.heads, -1)
        q, k, v = parts.permute(2, 0, 3, 1, 4).unbind()
        scores = (q @ k.transpose(-2, -1)).softmax(-1)
        mixed = (scores @ v).transpose(1, 2).reshape(B, T, C)
        return self.out(mixed)
