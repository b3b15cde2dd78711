"""Imported by the other programs."""

import torch


def add_batch(t):
    t.unsqueeze_(0)


def use_double():
    torch.set_default_dtype(torch.float64)


def flatten_output(m):
    m.register_forward_hook(lambda mod, i, o: o.flatten())
