"""Recipes and replies survive the pipe, and stay short."""

from hypothesis import given, settings
from hypothesis import strategies as st

from livetype.live.decoding import to_answer, to_node
from livetype.values import recipes
from livetype.values.facts import Failed, Tensor
from livetype.worker import wire
from livetype.worker.describe import describe

LEAVES = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary())
RECIPES = st.recursive(
    LEAVES.map(recipes.literal),
    lambda inner: st.builds(recipes.call, inner, st.lists(inner), st.lists(st.tuples(st.text(), inner))),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(RECIPES)
def test_a_recipe_goes_there_and_back(recipe):
    node = to_node(recipe)
    line = wire.encode(node)
    assert node.key == recipe.key
    assert line.isascii() and "\n" not in line
    assert wire.decode(line, {}, recipes.make) is recipe


def test_equal_values_of_different_types_stay_apart():
    assert len({wire.make("literal", value) for value in (1, 1.0, True)}) == 3


def test_a_long_history_is_sent_once():
    recipe = recipes.module("numpy")
    for _ in range(5000):
        recipe = recipes.operation("add", recipe, recipe)
    sent = []
    assert wire.decode(wire.encode(recipe, (), sent), {}).key == recipe.key
    assert len(sent) == 5001
    question = recipes.attribute(recipe, "T")
    assert len(wire.encode(question, set(sent))) < 100
    assert len(wire.encode(recipes.after(question), wire.nearby(question))) < 100


def test_replies_become_facts():
    question = recipes.attribute(recipes.module("m"), "x")
    node = to_node(question)

    def item(value):
        return describe(value, node)

    reply = {
        **item([]),
        "items": [item(b"\xff"), item(None)],
        "entries": [["$", item("\ud800")]],
        "arguments": [[item(b"")["cls"]]],
        "tensor": {"library": "numpy", "dtype": None, "dims": [None, "batch", 3]},
        "changed": item(1.5),
    }
    fact = to_answer("value", reply, question)
    assert fact.recipe is question
    assert [each.literal for each in fact.items] == [(b"\xff",), (None,)]
    assert (fact.entries[0][1].literal, fact.changed.literal) == (("\ud800",), (1.5,))
    assert fact.arguments[0][0] is fact.items[0].cls
    assert fact.tensor == Tensor("numpy", None, (None, "batch", 3))
    needed = to_answer("value", {"name": "f", "key": "k", "arguments": [item(1)]}, question)
    assert (needed.name, needed.arguments[0].literal) == ("f", (1,))
    assert to_answer("members", wire.failure("missing", "no"), question) == Failed("missing", "no")
