"""Walking an API."""

import enum
import functools
import sys
from types import ModuleType

from livetype.worker.traverse import traverse


def module(name, cls=ModuleType, **members):
    made = cls(name)
    vars(made).update(members)
    return made


def walk(root, prune=(), **options):
    """The public children's names, for each path in the order visited."""
    visits = {}

    def visit(path, parent, children):
        children[:] = [each for each in children if not each[0].startswith("_") and each[0] not in prune]
        visits[path] = [name for name, _ in children]

    traverse(root, visit, **options)
    return visits


def diamond():
    shared = type("Shared", (), {"size": 1})
    root = module("root", a=module("a", deep=module("deep", Shared=shared)), z=module("z", Shared=shared))
    root.a.up = root
    return root


def test_depth_first_and_cycles_break_only_along_the_path():
    assert list(walk(diamond())) == ["", "a", "a.deep", "a.deep.Shared", "z", "z.Shared"]


def test_once_gives_each_object_its_shortest_path():
    assert list(walk(diamond(), once=True)) == ["", "a", "z", "a.deep", "z.Shared"]


def test_pruning_stops_the_descent():
    assert list(walk(diamond(), prune=["a"])) == ["", "z", "z.Shared"]


def test_built_in_modules_are_listed_but_not_entered():
    assert walk(module("root", sys=sys)) == {"": ["sys"]}


def test_it_sees_through_decorators():
    class Wrapped:
        size = 1

    root = module("root", Cached=functools.cache(Wrapped), function=functools.cache(len))
    assert walk(root) == {"": ["Cached", "function"], "Cached": ["size"]}


def test_a_member_that_raises_costs_only_itself():
    class Flaky(ModuleType):
        bad = property(lambda self: 1 / 0)

        def __dir__(self):
            return ["bad", "good"]

    class Unlistable(ModuleType):
        def __dir__(self):
            raise ImportError

    root = module("root", flaky=module("flaky", Flaky, good=1), shut=module("shut", Unlistable, x=1))
    assert walk(root) == {"": ["flaky", "shut"], "flaky": ["good"], "shut": []}


def test_an_enum_lists_its_aliases():
    assert {"RED", "CRIMSON"} <= set(walk(enum.Enum("Colour", {"RED": 1, "CRIMSON": 1}))[""])


def test_a_root_that_is_no_module_or_class_is_not_visited():
    assert walk(3) == {}
