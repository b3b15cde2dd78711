"""The callables, descriptors and proxies whose behaviour the interpreter supplies."""

from __future__ import annotations

from collections.abc import Callable

from livetype.values.kinds import ClassInfo, Frame, Instance, Modelled, Value


class AroundFunction(Modelled):
    function: Value


class Wrapper(AroundFunction):
    """Calls go to the function."""

    face: Value  # Gives its name and signature.
    extras: Value | None = None  # Has its attributes.


class ManagerFunction(AroundFunction):
    """A generator under `contextmanager`."""


class StaticMethod(AroundFunction):
    pass


class ClassMethod(AroundFunction):
    pass


class SingleDispatch(AroundFunction):
    pass


class PropertyObject(AroundFunction):
    """The function is its getter."""

    title = "property"
    setter: Value | None = None
    deleter: Value | None = None
    is_cached: bool = False  # Then a stored value hides it.
    maker: Value | None = None  # The class of a library's own descriptor, if it is one.


class Native(Modelled):
    """A callable that is written as a model. `hooks.native` checks that the two fields agree."""

    model: Callable[..., Value]
    held: tuple[object, ...] = ()


class Descriptor(Modelled):
    """A class's variable that a model reads. `hooks.descriptor` makes one."""

    name: str
    model: Callable[..., Value]
    held: tuple[object, ...]


class CallableObject(Modelled):
    """An instance, such as an `itemgetter`, whose calls go to `call`."""

    cls: ClassInfo
    call: Value


class SuperProxy(Modelled):
    after: ClassInfo
    receiver: Value


class BaseInitialiser(Modelled):
    """`super().__init__`, where the base is a library's."""

    receiver: Instance


class DefaultFactory(Modelled):
    """A field's default that is made anew for each instance."""

    factory: Value


class Forwarded(Modelled):
    """What `__getattr__` gives if it looks up any name on another object."""

    target: Value


class GlobalsOf(Modelled):
    """The owner of the dict that `globals()` gives."""

    module: Frame


class StatedElement(Modelled):
    """What a directive says that a container holds."""

    dtype: Value
    dims: tuple[int | None, ...] | None
    element: Value
