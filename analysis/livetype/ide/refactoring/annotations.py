"""Write what is inferred as an annotation, with its imports. Offers none that would not be valid Python."""

from __future__ import annotations

from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import target_at
from livetype.ide.imports.spelling import Speller
from livetype.ide.results import Edit, Refactoring
from livetype.index.bindings import is_parameter, lookup
from livetype.interp import heap
from livetype.syntax.chunks import Chunk
from livetype.syntax.paths import ancestors, class_around, enclosing_function
from livetype.syntax.tokens import Kind, tokenize
from livetype.values.kinds import ClassInfo, Instance, Value
from livetype.values.rendering import Renderer

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

_FORMS = frozenset({"Any", "Callable", "Literal"})
# Elsewhere, a stub may give type arguments to a class that takes none when the program runs.
_SUBSCRIPTABLE = frozenset({"list", "dict", "set", "frozenset", "tuple", "type"})
_MARK = "class_"  # A class stands in the text as this and a number, until it is spelt.


def annotation_at(analysis: Analysis, source: Source, offset: int) -> Refactoring | None:
    """For the variable or parameter at the cursor, or for what the function that is named there returns."""
    target = target_at(source, offset)
    if target is None:
        return None
    node = target.node
    if isinstance(node, gast.FunctionDef) and node.returns is None:
        if (end := _after_parameters(source, node)) is None:
            return None
        return _written(analysis, source, analysis.returned(node), end, " -> {}")
    if is_parameter(node) and isinstance(node, gast.Name) and node.annotation is None:
        function, arguments = target.path[-3:-1]
        is_plain = isinstance(arguments, gast.arguments) and node not in (arguments.vararg, arguments.kwarg)
        if is_plain and not isinstance(function, gast.Lambda) and node.id not in ("self", "cls"):
            return _written(analysis, source, analysis.value_of(node), target.end, ": {}")
        return None
    return variable_annotation(analysis, source, node)


def variable_annotation(analysis: Analysis, source: Source, node: gast.AST) -> Refactoring | None:
    path = ancestors(node)
    statement, tree = path[1], source.tree
    # In a class, an annotation may make a field of what was none.
    if not isinstance(statement, gast.Assign) or statement.targets != [node] or class_around(statement):
        return None
    function = enclosing_function(path)
    if isinstance(node, gast.Name):
        binding = lookup(tree, [each for each in reversed(path) if not isinstance(each, Chunk)], node.id)
        is_declared = binding and any(
            isinstance(ancestors(each)[1], gast.AnnAssign) for each in binding.nodes
        )
        if binding is None or binding.scope is not function or is_declared:
            return None
    return _written(
        analysis, source, analysis.value_of(node), tree.span(node)[1], ": {}", is_evaluated=function is None
    )


def _written(
    analysis: Analysis, source: Source, value: Value, offset: int, form: str, *, is_evaluated: bool = True
) -> Refactoring | None:
    if analysis.summary(value).origin == "guessed":
        return None
    cx, speller = analysis.interpreter(value), Speller(analysis, source, offset)
    met: list[ClassInfo] = []

    def number(instance: Instance) -> str:
        if instance.cls.is_builtin(*_SUBSCRIPTABLE):
            return instance.cls.name
        met.append(instance.cls)
        return f"{_MARK}{met.index(instance.cls)}"

    renderer = Renderer(number, lambda cls: not cx.plugins.named(cls.package).has_plain_values)
    text = renderer.render(heap.detach(cx, value))
    needs_quotes = "|" in text and analysis.project.python_version < (3, 10)
    for token in reversed(tokenize(text, 0, len(text))):
        word: str | None = token.text
        if token.kind is not Kind.NAME or word in ("None", "str", "bool", *_SUBSCRIPTABLE):
            continue
        if token.text.startswith(_MARK):
            cls = met[int(token.text.removeprefix(_MARK))]
            word = speller.of_class(cls)
            needs_quotes |= text[token.end : token.end + 1] == "[" and cls.package not in (
                "typing",
                "collections",
            )
        else:
            word = speller.of_member("typing", token.text) if word in _FORMS else None
        if word is None:
            return None
        text = text[: token.start] + word + text[token.end :]
    if text == "Any" or (text == "None" and form.startswith(":")):
        return None
    if is_evaluated and (needs_quotes or speller.looks_ahead):
        text = f'"{text}"' if '"' not in text and "\\" not in text else repr(text)
    return Refactoring(
        f"Annotate with '{text}'", (*speller.imports(), Edit(offset, offset, form.format(text)))
    )


def _after_parameters(source: Source, function: gast.FunctionDef) -> int | None:
    tree, depth = source.tree, 0
    for token in tokenize(tree.text, tree.name_span(function)[1], tree.span(function.body[0])[0]):
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        if token.text == ")" and not depth:
            return token.end
    return None
