"""Mistakes for every input that fits the annotation."""

import torch
from torch import nn, Tensor
from jaxtyping import Float


class Attn(nn.Module):
    def __init__(self, d: int = 64, heads: int = 4):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(d, 3 * d)
        self.out = nn.Linear(2 * d, d)

    def forward(self, x: Float[Tensor, "batch seq 64"]):
        B, T, C = x.shape
        qkv = self.qkv(x)
        q, k, v = qkv.chunk(3, dim=-1)
        q = q.view(B, T, self.heads, C // self.heads).transpose(1, 2)
        k = k.view(B, T, self.heads, C // self.heads).transpose(1, 2)
        att = q @ k.transpose(-2, -1)
        return self.out(v)  # BUG


def project(x: Float[Tensor, "batch seq 64"]):
    y = x @ torch.ones(32, 8)  # BUG
    return y


def project2(x: Float[Tensor, "batch 64"]):
    y = x @ torch.ones(32, 8)  # BUG
    return y
