import math

import torch
from torch import nn


class SelfAttention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x, mask):
        batch, length, width = x.shape
        parts = self.qkv(x).chunk(3, dim=-1)
        q, k, v = (
            part.view(batch, length, self.heads, width // self.heads).transpose(1, 2) for part in parts
        )
        scores = q @ k.transpose(-2, -1) / math.sqrt(q.size(-1))
        scores = scores.masked_fill(~mask[:, None, None, :], float("-inf"))
        mixed = scores.softmax(dim=-1) @ v
        return self.out(mixed.transpose(1, 2).contiguous().view(batch, length, width))


class Classifier(nn.Module):
    def __init__(self, words, config):
        super().__init__()
        self.embed = nn.Embedding(words, config.embed_size, padding_idx=0)
        self.gru = nn.GRU(config.embed_size, config.hidden_size, batch_first=True, bidirectional=True)
        self.attention = SelfAttention(2 * config.hidden_size, config.heads)
        self.drop = nn.Dropout(config.dropout)
        self.head = nn.Linear(4 * config.hidden_size, config.classes)

    def forward(self, tokens, mask):
        states, _ = self.gru(self.embed(tokens))
        states = self.attention(states, mask)
        weights = mask.unsqueeze(-1).float()
        mean = (states * weights).sum(dim=1) / weights.sum(dim=1)
        peak = states.max(dim=1).values
        return self.head(self.drop(torch.cat([mean, peak], dim=1)))
