"""Which names a workspace module may have, so that it need not be run to find that it lacks one."""

from __future__ import annotations

from dataclasses import dataclass, field

from livetype.index.reading import facts_of, uses_of
from livetype.project.project import Project
from livetype.project.sources import Source, absolute_name
from livetype.syntax.scopes import scope_of


@dataclass(slots=True)
class _Namespace:
    version: int
    is_open: bool  # It may have names that no statement binds.
    starred: list[Source]
    answers: dict[str, bool] = field(default_factory=dict)


def _binds(source: Source, name: str) -> bool:
    return any(
        name in scope_of(chunk).bound or ("global" in chunk.text and name in uses_of(chunk).globals)
        for chunk in source.tree.body
        if name in chunk.text or not chunk.text.isascii()
    )


class Exports:
    """Good until files appear or vanish."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._namespaces: dict[Source, _Namespace] = {}

    def may_define(self, source: Source, name: str) -> bool:
        """Whether the module, or one that it imports with `*`, may bind the name."""
        seen, stack = {source}, [source]
        while stack:
            each = stack.pop()
            namespace = self._namespace(each)
            if name not in namespace.answers:
                namespace.answers[name] = _binds(each, name)
            if namespace.is_open or namespace.answers[name]:
                return True
            stack += [other for other in namespace.starred if other not in seen]
            seen.update(namespace.starred)
        return False

    def have_changed(self) -> bool:
        """Whether an edit has altered any answer that `may_define` gave."""
        changed = False
        for source, old in list(self._namespaces.items()):
            if old.version != source.version:
                new = self._namespace(source)
                new.answers = {name: _binds(source, name) for name in old.answers}
                changed |= (new.is_open, new.starred, new.answers) != (old.is_open, old.starred, old.answers)
        return changed

    def _namespace(self, source: Source) -> _Namespace:
        known = self._namespaces.get(source)
        if known is None or known.version != source.version:
            body = source.tree.body
            imports = (each for chunk in body if not chunk.defines for each in facts_of(chunk).imports)
            targets = [self._starred(source, each.level, each.module) for each in imports if each.name == "*"]
            is_open = None in targets or any(
                chunk.defines == "__getattr__"
                or ("globals" in chunk.text and "globals" in uses_of(chunk).calls)
                for chunk in body
            )
            known = self._namespaces[source] = _Namespace(
                source.version, is_open, list(filter(None, targets))
            )
        return known

    def _starred(self, source: Source, level: int, module: str) -> Source | None:
        name = absolute_name(module, source, level)
        spec = self._project.find_module(name, source) if name else None
        return self._project.source(spec.code) if spec and spec.origin == "workspace" and spec.code else None
