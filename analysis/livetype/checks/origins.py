"""Where a value's class comes from. A finding is as certain as the least certain value that it needs."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence

import gast

from livetype.checks import definitions, filling, kin
from livetype.checks.evidence import Evidence, sites
from livetype.index import bindings
from livetype.index.reading import facts_of_tree
from livetype.interp import class_bodies, heap
from livetype.plugins import conventions
from livetype.project.sources import source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import FunctionNode, NamedFunction, ancestors, class_around, enclosing_function
from livetype.syntax.scopes import definition, scope_of
from livetype.types import arguments, classes, declared, generics
from livetype.types.arguments import Arguments
from livetype.types.declarations import decorator_names, last_name
from livetype.types.frames import source_of_frame
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Module,
    Unknown,
    Value,
    options,
)

MAX_FOLLOWED = 150  # Expressions behind one value.


Calls = tuple[gast.AST, ...]  # Those that led to an expression, innermost first.


class Origin(enum.Flag):
    CODE = 0  # A literal, a constructor, or what the standard library or a rehearsal gives.
    CALLER = enum.auto()  # An argument of a call that the project makes.
    RECEIVER = enum.auto()  # `self`, which may be of a subclass.
    STORED = enum.auto()  # An item or a field, as the stores that were seen left it.
    ANNOTATION = enum.auto()
    UNSEEN = enum.auto()  # A default that stands for any argument, or something that unseen code may replace.


def of(evidence: Evidence, *operands: gast.expr) -> Origin:
    calls = tuple(each.node for each in evidence.candidate.calls if each.node)
    return _Search(evidence).all_of(operands, calls)


class _Search:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._seen: set[tuple[gast.AST, Calls]] = set()

    def all_of(self, nodes: Iterable[gast.AST | None], calls: Calls) -> Origin:
        found = Origin.CODE
        for node in nodes:
            if len(self._seen) > MAX_FOLLOWED:
                return Origin.UNSEEN
            if node is not None and (node, calls) not in self._seen:
                self._seen.add((node, calls))
                found |= self._expression(node, calls)
        return found

    def _values(self, node: gast.expr) -> tuple[Value, ...]:
        return options(self._evidence.value_of(node) or UNKNOWN)

    def _expression(self, node: gast.AST, calls: Calls) -> Origin:
        match node:
            case gast.Name(ctx=gast.Param()):
                return self._parameter(node, calls)
            case gast.Name() | gast.Attribute() | gast.Tuple() | gast.List() if isinstance(
                node.ctx, gast.Store
            ):
                return self._target(node, calls)
            case gast.Name():
                return self._variable(node, calls)
            case gast.Attribute():
                return self._attribute(node, calls)
            case gast.Call():
                return self._call(node, calls)
            case gast.Subscript(slice=gast.Slice()) | gast.Await() | gast.NamedExpr() | gast.Starred():
                return self.all_of([node.value], calls)
            case gast.Subscript():
                return self.items_of(node.value, calls)
            case gast.BinOp():
                return self.all_of([node.left, node.right], calls)
            case gast.UnaryOp():
                return self.all_of([node.operand], calls)
            case gast.BoolOp():
                return self.all_of(node.values, calls)
            case gast.IfExp():
                return self.all_of([node.body, node.orelse], calls)
            case gast.alias():
                return self._imported(node)
            case gast.Yield() | gast.YieldFrom() | gast.MatchAs():
                return Origin.ANNOTATION
        return Origin.CODE

    def items_of(self, container: gast.expr, calls: Calls) -> Origin:
        origin = definitions.origin_of(container)
        if isinstance(origin, gast.Tuple) or (origin is container and isinstance(origin, gast.List)):
            return self.all_of(origin.elts, calls)
        if filling.is_handed_out(self._evidence, container) or self._is_at_any_stage(container):
            return Origin.UNSEEN
        return Origin.STORED | self.all_of([container], calls)

    def _is_at_any_stage(self, container: gast.expr) -> bool:
        """A method that nothing calls is run on an invented object, whose other methods ran in any order."""
        outermost = enclosing_function(ancestors(sites(self._evidence.candidate)[-1]))
        if not isinstance(container, gast.Attribute) or outermost is None or class_around(outermost) is None:
            return False
        scopes = facts_of_tree(container.chunk.tree).scopes.items()
        return any(
            f"self.{container.attr}" in uses.changes for name, uses in scopes if not name.endswith("__init__")
        )

    def _variable(self, node: gast.Name, calls: Calls) -> Origin:
        if (nearest := definitions.origin_of(node)) is not None:
            return self.all_of([nearest], calls)
        function, found = enclosing_function(ancestors(node)), Origin.CODE
        for binder in definitions.binders(node):
            home = enclosing_function(ancestors(binder))
            if home is not None and home is not function and node.id in scope_of(home).globals:
                return Origin.UNSEEN
            if (
                home is None
                and isinstance(binder, gast.Name)
                and kin.is_stored_from_outside(self._evidence.program, node.id)
            ):
                return Origin.UNSEEN
            found |= self.all_of([binder], calls if home is function else ())
        is_shared = function and any(
            node.id in each.names for each in walk(node.chunk) if isinstance(each, gast.Nonlocal)
        )
        return Origin.UNSEEN if is_shared else found

    def _target(self, node: gast.expr, calls: Calls) -> Origin:
        holder, given = definitions.holder_of(node), definitions.given_to(node)
        if isinstance(holder, gast.AugAssign) and isinstance(node, gast.Name):
            others = (each for each in definitions.binders(node) if each is not node)
            return self.all_of([given, *others], calls)
        if isinstance(holder, gast.AnnAssign) and not isinstance(
            given, gast.Constant | gast.List | gast.Dict
        ):
            return Origin.ANNOTATION | self.all_of([given], calls)
        if given is None:
            return Origin.CODE
        is_whole = ancestors(node)[1] is holder and not hasattr(holder, "iter")
        found = self.all_of([given], calls) if is_whole else self.items_of(given, calls)
        # Parsed data is often declared as a dict when it is a list, and the loop would then give its keys.
        is_a_dict = any(
            isinstance(each, Instance) and each.cls.is_builtin("dict") for each in self._values(given)
        )
        is_declared = Origin.ANNOTATION in found and isinstance(definitions.origin_of(given), gast.Call)
        return Origin.UNSEEN if hasattr(holder, "iter") and is_a_dict and is_declared else found

    def _parameter(self, node: gast.Name, calls: Calls) -> Origin:
        function = ancestors(node)[2]
        assert isinstance(function, FunctionNode)
        formals = arguments.formals(function)
        position = next(at for at, each in enumerate(formals) if each.node is node)
        has_receiver = class_around(function) is not None and "staticmethod" not in decorator_names(function)
        if has_receiver and not position:
            return Origin.RECEIVER if self._is_its_own(node, function) else Origin.UNSEEN
        if formals[position].kind in ("star", "double-star"):
            return Origin.CALLER if calls else Origin.CODE
        call, default = calls[0] if calls else None, formals[position].default
        if node.annotation is not None:
            return Origin.ANNOTATION | (Origin.CALLER if call else Origin.CODE)
        if not isinstance(call, gast.Call) or not self._is_call_of(call, function):
            if default or (not calls and self._evidence.is_in_doubt):
                return Origin.UNSEEN
            # Without a caller, a plugin or a comment has said what it is.
            return Origin.CALLER | Origin.STORED if calls else Origin.ANNOTATION
        if any(isinstance(each, gast.Starred) for each in call.args) or not all(
            each.arg for each in call.keywords
        ):
            return Origin.UNSEEN
        named = (each.value for each in call.keywords if each.arg == node.id)
        given = next(named, None) or next(iter(call.args[position - has_receiver :]), None)
        if (
            given is not None
            and all(isinstance(each, Unknown) for each in self._values(given))
            and not isinstance(given, gast.Constant)
        ):
            return Origin.UNSEEN
        return Origin.CALLER | self.all_of([given or default], calls[1:] if given else ())

    def _is_its_own(self, receiver: gast.Name, method: FunctionNode) -> bool:
        """A run that mixes up functions, as in a descriptor that holds many, gives it another's object."""
        cx, holder = self._evidence.cx, class_around(method)
        return all(
            any(base.name == getattr(holder, "name", "") for base in classes.layout(cx, each.cls).mro)
            for each in self._values(receiver)
            if isinstance(each, Instance)
        )

    def _is_call_of(self, call: gast.Call, function: FunctionNode) -> bool:
        """And not of something that calls it in turn."""
        name = getattr(function, "name", "")
        callees = (each.function if isinstance(each, Bound) else each for each in self._values(call.func))
        return all(
            each.node is function
            if isinstance(each, Function)
            else name in ("__init__", *conventions.CALL_METHODS)
            for each in callees
        )

    def _imported(self, alias: gast.alias) -> Origin:
        module, _, name = definitions.dotted_name(alias).rpartition(".")
        other = (
            definitions.in_workspace(self._evidence.program.project, module, source_of(alias))
            if module
            else None
        )
        found = [*map(definition, bindings.module_bindings(other.tree, name))] if other else []
        return self._of_a_module(found, name)

    def _of_a_module(self, binders: list[gast.AST], name: str) -> Origin:
        variables = [each for each in binders if isinstance(each, gast.Name)]
        if any(enclosing_function(ancestors(each)) for each in variables):
            return Origin.UNSEEN
        if variables and kin.is_stored_from_outside(self._evidence.program, name):
            return Origin.UNSEEN
        return self.all_of(binders, ())

    def _attribute(self, node: gast.Attribute, calls: Calls) -> Origin:
        found, program = Origin.CODE, self._evidence.program
        for owner in self._values(node.value):
            if isinstance(owner, Module):
                other = (
                    program.project.source(owner.code) if owner.origin == "workspace" and owner.code else None
                )
                binders = [*map(definition, bindings.module_bindings(other.tree, node.attr))] if other else []
                found |= self._of_a_module(binders, node.attr)
            elif not isinstance(owner, Instance | Class):
                found |= Origin.STORED
            elif owner.cls.in_workspace:
                found |= self._field(owner, node.attr) | (self.all_of([node.value], calls) & ~Origin.RECEIVER)
            elif owner.cls.module in heap.BAG_MODULES:
                is_replaced = kin.is_stored_from_outside(program, node.attr)
                found |= Origin.UNSEEN if is_replaced else self.all_of([node.value], calls)
            else:
                is_declared = classes.is_third_party(owner.cls) and not getattr(owner, "detail", None)
                found |= self.all_of([node.value], calls) | (
                    Origin.ANNOTATION if is_declared else Origin.CODE
                )
        return found

    def _field(self, owner: Instance | Class, name: str) -> Origin:
        evidence = self._evidence
        cx, program = evidence.cx, evidence.program
        member = classes.lookup(cx, owner.cls, name)
        own = (
            class_bodies.node_of(cx, each) for each in classes.layout(cx, owner.cls).mro if each.in_workspace
        )
        holders = list(filter(None, own))
        stores = [each for holder in holders for each in definitions.stores_in(holder, name)]
        stated = [definition(each) for holder in holders for each in scope_of(holder).bound.get(name, ())]
        if kin.is_redefined(program, owner.cls.name, name) or any(each.chunk.problems for each in holders):
            return Origin.UNSEEN
        methods = [each for each in stated if isinstance(each, NamedFunction)]
        if methods and not stores:
            return self._result(methods[0], ()) if methods[0].decorator_list else Origin.CODE
        if member is not None and (member.declared or not member.owner.in_workspace):
            return Origin.ANNOTATION
        if kin.is_stored_from_outside(program, name) or kin.escapes(evidence, owner.cls):
            return Origin.UNSEEN
        if not stores and isinstance(owner, Instance):
            # A library's field declares what it holds. Any other variable is there to be overridden.
            held = member and member.value
            is_a_field = isinstance(held, Instance) and not set(
                classes.layout(cx, held.cls).packages
            ).isdisjoint(classes.layout(cx, owner.cls).packages)
            return Origin.ANNOTATION if is_a_field else Origin.UNSEEN
        found = Origin.STORED
        for store in stores:
            given = definitions.given_to(store)
            binders = definitions.binders(given) if isinstance(given, gast.Name) else []
            if not (len(binders) == 1 and _is_required(binders[0])):  # Else only a caller can have given it.
                found |= self.all_of([store], ())
        return found

    def _call(self, node: gast.Call, calls: Calls) -> Origin:
        found, cx = Origin.CODE, self._evidence.cx
        receiver = node.func.value if isinstance(node.func, gast.Attribute) else None
        for callee in self._values(node.func):
            overloads, _ = declared.declarations_of(callee, Arguments())
            if isinstance(callee, Class | Foreign):
                found |= self.all_of([node.func], calls) & ~Origin.RECEIVER
            elif not overloads:
                is_layer = isinstance(callee, Instance) and classes.is_third_party(callee.cls)
                found |= (
                    Origin.CODE
                    if is_layer
                    else Origin.UNSEEN
                    if isinstance(callee, Unknown)
                    else Origin.ANNOTATION
                )
            elif not overloads[0].frame.in_library:
                found |= self.all_of([node.func], calls) | self._result(overloads[0].node, (node, *calls))
            elif source_of_frame(overloads[0].frame).origin != "stdlib" or last_name(node) == "cast":
                found |= Origin.ANNOTATION
            elif last_name(node) == "getattr":
                found |= Origin.UNSEEN
            else:
                found |= self.all_of([receiver], calls)
                taking = _taking(overloads, node, is_bound=isinstance(callee, Bound))
                variables = generics.variables(declared.return_type(cx, each) for each in taking)
                if variables:
                    found |= Origin.STORED | self.all_of(node.args, calls)
                # Between text and bytes, an unknown argument leaves only a guess.
                given = (value for each in node.args for value in self._values(each))
                if any(each.constraints for each in variables) and any(
                    isinstance(each, Unknown) for each in given
                ):
                    found |= Origin.UNSEEN
        return found

    def _result(self, function: FunctionNode, calls: Calls) -> Origin:
        if getattr(function, "returns", None):
            return Origin.ANNOTATION
        results = definitions.results_of(function)
        found = self.all_of(results, calls) & ~Origin.CALLER
        return found | Origin.CALLER if len(results) > 1 else found


def _taking(overloads: Sequence[Function], call: gast.Call, *, is_bound: bool) -> Sequence[Function]:
    """Those that take so many arguments, and those keywords."""
    if any(isinstance(each, gast.Starred) for each in call.args):
        return overloads
    keywords = tuple((each.arg or "", UNKNOWN) for each in call.keywords)
    passed = Arguments((UNKNOWN,) * (len(call.args) + is_bound), keywords)
    found = [each for each in overloads if not arguments.assign(arguments.formals(each.node), passed).problem]
    return found or overloads


def _is_required(binder: gast.AST) -> bool:
    """A parameter with neither a default nor an annotation."""
    function = ancestors(binder)[2] if bindings.is_parameter(binder) else None
    formals = arguments.formals(function) if isinstance(function, FunctionNode) else ()
    return any(each.node is binder and not (each.default or each.annotation) for each in formals)
