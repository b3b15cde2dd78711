"""Functions are replaced for a while."""

from unittest import mock
import os, math


def area(w, h):
    return w * h


def pair():
    return 1, 2


with mock.patch("__main__.area", lambda: 0):
    print(area())
with mock.patch("__main__.pair", return_value=(1, 2, 3)):
    a, b, c = pair()
with mock.patch.object(math, "magic", 3, create=True):
    print(math.magic)
