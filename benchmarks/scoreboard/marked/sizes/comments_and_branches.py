"""Mistakes beside a comment, under a condition, and after an early return."""

import torch


def commented():
    # never use exec() here
    return torch.ones(2, 3) @ torch.ones(4, 5)  # BUG


def conditional(flag):
    if flag:
        return torch.ones(2, 3) + torch.ones(2, 4)  # BUG


def late(flag):
    if flag:
        return None
    return torch.cat([torch.ones(2, 3), torch.ones(2, 4)])  # BUG
