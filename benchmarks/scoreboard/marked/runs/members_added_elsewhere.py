"""Attributes that exist although the class does not declare them."""

import argparse
import threading
import types


class Job:
    def __init__(self, **options):
        self.__dict__.update(options)


class Node:
    pass


class Leaf(Node):
    weight = 2


class Report:
    def title(self):
        return self.name.title()


class Sales(Report):
    name = "sales"


def mark(node):
    node.seen = True


def weigh(node: Node):
    return node.weight if hasattr(node, "weight") else 0


def counter():
    counter.calls += 1


counter.calls = 0
counter()
node = Node()
mark(node)
local = threading.local()
local.user = "a"
options = argparse.ArgumentParser().parse_args([])
vars(options).update(rate=2)
space = types.SimpleNamespace(**{name: 1 for name in "ab"})
print(Job(retries=3).retries, node.seen, weigh(Leaf()), Sales().title(), local.user, options.rate, space.b)
