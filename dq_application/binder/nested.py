"""Binds what reaches into structs, arrays and maps. Where their layout is not known, only Spark can."""

from __future__ import annotations

from dq_application.algebra.expressions import Call, Expression, Literal, Window, call
from dq_application.algebra.types import BIGINT, BOOLEAN, INT, NESTED, TEXT, Layout, Member, Type, nested
from dq_application.binder.coercion import Context, common_type
from dq_application.errors import QueryError, UnsupportedError, nearest

TEXTS = nested("array", Member("", TEXT))


def layout_of(value: Expression, purpose: str, *shapes: str) -> Layout:
    layout = value.type.layout
    if layout is None or layout.shape not in shapes:
        raise UnsupportedError(f"{purpose} of this {layout.shape if layout else value.type} value")
    return layout


def member(value: Expression, name: str) -> Expression:
    """`value.name`."""
    layout = layout_of(value, f"the field {name}", "struct", "map")
    if layout.shape == "map":
        return _entry(value, Literal(name, TEXT))
    for each in layout.members:
        if each.name.lower() == name.lower():
            return _as_read(Call("member", (value, Literal(each.name, TEXT)), each.type), each)
    raise QueryError(f"the struct has no field {name}.{nearest(name, (each.name for each in layout.members))}")


def subscripted(context: Context, value: Expression, key: Expression) -> Expression:
    """`value[key]`."""
    layout = layout_of(value, "an element", "struct", "array", "map")
    if layout.shape == "struct":
        return member(value, context.text_constant(key, "a field's name"))
    if layout.shape == "map":
        return _entry(value, key)
    if not key.type.is_integer:
        raise UnsupportedError(f"an index of type {key.type}")
    (element,) = layout.members
    return _as_read(Call("item", (value, key), element.type), element)


def size(_: Context, value: Expression) -> Expression:
    """It is -1 for NULL."""
    op = f"{layout_of(value, 'the size', 'array', 'map').shape}_size"
    return call("coalesce", [Call(op, (value,), INT), Literal(-1, INT)], INT)


def array_position(context: Context, array: Expression, value: Expression) -> Expression:
    return Call("array_position", (array, _sought(context, array, value)), BIGINT)


def array_contains(context: Context, array: Expression, value: Expression) -> Expression:
    return Call("array_contains", (array, _sought(context, array, value)), BOOLEAN)


def exploded(array: Expression) -> Expression:
    (element,) = layout_of(array, "explode", "array").members
    if element.read != "{}":
        raise UnsupportedError(f"explode of this array of {element.type}")
    return Window("explode", (array,), element.type, 0, (), "")


def is_same_nesting(a: Type, b: Type) -> bool:
    if a != NESTED or not (a.layout and b.layout) or a.layout != b.layout:
        return False
    pairs = zip(a.layout.members, b.layout.members)
    return all(one.type != NESTED or is_same_nesting(one.type, other.type) for one, other in pairs)


def _entry(value: Expression, key: Expression) -> Expression:
    keys, values = layout_of(value, "an entry", "map").members
    if not (keys.type == key.type == TEXT or keys.type.holds(key.type)):
        raise UnsupportedError(f"a {key.type} as the key of a map of {keys.type}")
    return _as_read(Call("entry", (value, key), values.type), values)


def _sought(context: Context, array: Expression, value: Expression) -> Expression:
    (element,) = layout_of(array, "a search", "array").members
    is_alike = element.type == value.type == TEXT or (element.type.is_integer and value.type.is_integer)
    if not is_alike:
        raise UnsupportedError(f"looking for a {value.type} in an array of {element.type}")
    return context.cast(value, common_type([element.type, value.type]))


def _as_read(stored: Expression, place: Member) -> Expression:
    return stored if place.read == "{}" else Call("read", (stored, Literal(place.read, TEXT)), place.type)
