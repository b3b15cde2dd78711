"""The interpreter, whole: each of its operations, bound to the rule that carries it out."""

from __future__ import annotations

from livetype.interp import (
    calls,
    class_bodies,
    expressions,
    heap,
    imports,
    iteration,
    library_values,
    members,
    references,
    statements,
)
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.program.stated import declared_contexts


class Semantics(Interpreter):
    reference = references.reference
    resolve = references.resolve
    library_type = references.library_type
    bases = class_bodies.bases
    own_member = class_bodies.own_member
    own_kinds = class_bodies.own_kinds
    class_of_frame = class_bodies.of_frame
    class_of_live = observation.class_of
    current = heap.current
    holder_of_items = heap.holder_of_items
    escape = heap.forget_contents
    arguments_by_methods = iteration.arguments_by_methods
    undeclared_item = iteration.undeclared_item
    member = members.get
    find_member = members.find
    special_method = members.special_method
    default_member = members.default_of
    call = calls.call
    callback_result = calls.callback_result
    if_accepted = calls.if_accepted
    declared_guard = calls.declared_guard
    evaluate = expressions.evaluate
    read_target = expressions.read_target
    run_block = statements.run_block
    force = imports.force
    through_stars = imports.through_stars
    imported_module = imports.source_module
    library_value = library_values.look_up
    call_as_declared = declared_contexts.call
    declared_parameter = declared_contexts.parameter
    prototype = declared_contexts.prototype
