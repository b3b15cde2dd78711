"""Whether the running code changes something that holds for its whole process. Runs no module to find out."""

from __future__ import annotations

from livetype.index.reading import imported_modules, uses_of
from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.project.project import Project
from livetype.project.sources import Source, absolute_name


def is_named(cx: Interpreter, words: tuple[str, ...]) -> bool:
    """In the module being run, in that of the code at hand, or in one that either imports."""
    if not words or cx.frame.in_library:
        return False
    for word in words:
        cx.read((cx.home, (cells.WORD_SOUGHT, word)))
    project = cx.world.project
    for tree in dict.fromkeys((cx.home.tree, cx.frame.tree)):
        if isinstance(tree.owner, Source):
            cx.read((cx.home, (cells.IMPORTS_READ, str(tree.owner.path))))
        known = tree.memo.get((is_named, words))
        if known is None or known[0] != project.revision:
            near = _with_its_imports(project, tree.owner) if isinstance(tree.owner, Source) else []
            known = tree.memo[is_named, words] = project.revision, any(_names(each, words) for each in near)
        if known[1]:
            return True
    return False


def _with_its_imports(project: Project, source: Source) -> list[Source]:
    """Importing a module also runs the packages around it."""
    names = {source.package}
    for each in imported_modules(source.tree):
        if name := absolute_name(each.module, source, each.level):
            names.add(f"{name}.{each.name}".rstrip("."))
    names = {name.rsplit(".", cut)[0] for name in names if name for cut in range(name.count(".") + 1)}
    tops = (project.find_module(name, source) for name in names if "." not in name)
    own = {each.name for each in tops if each and each.origin == "workspace"}
    specs = (project.find_module(name, source) for name in names if name.partition(".")[0] in own)
    return [source, *filter(None, (project.source(each.code) for each in specs if each and each.code))]


def _names(source: Source, words: tuple[str, ...]) -> bool:
    if not any(word in source.tree.text for word in words):
        return False
    found = (uses_of(chunk) for chunk in source.tree.body if any(word in chunk.text for word in words))
    stores = tuple(f".{word}" for word in words)
    return any(
        each.mentions({*words})
        or not each.strings.isdisjoint(words)
        or any(store.endswith(stores) for store in each.stores)
        for each in found
    )
