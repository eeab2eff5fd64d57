"""Dicts, which are lists of pairs searched in order, and the `in` operator."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from cellsim.island.compiler import sequences
from cellsim.island.compiler.arithmetic import compare
from cellsim.island.compiler.code import Constant, Word
from cellsim.island.compiler.comparing import NO, YES, flag, require_hashable, same_item
from cellsim.island.compiler.context import Context
from cellsim.island.compiler.flow import DeadEnd, Junction
from cellsim.island.compiler.values import (
    NONE,
    UNSET,
    AnimalRef,
    DictRef,
    DictView,
    Either,
    Known,
    Row,
    Table,
    Unset,
    Value,
    number,
    pair,
    whole,
    word_of,
)


def _key_word(c: Context, mapping: DictRef, key: Value) -> Word | None:
    """Return the one word that tells this key from the dict's others, if there is such a word."""
    shape = sequences.layout(c, mapping)[0]
    if isinstance(shape, Unset):
        return None
    keys = shape.parts[0]
    by_word = isinstance(keys, Either | AnimalRef) or keys.detail is int
    if by_word and len(keys.words()) == 1 and c.shapes.join(keys, key.shape) == keys:
        return c.convert(key, keys)[0]
    return None


def _position(c: Context, mapping: DictRef, key: Value) -> Word:
    """Return where a key's pair is, or 0."""
    shape, width = sequences.layout(c, mapping)
    if isinstance(shape, Unset):
        return NO
    if word := _key_word(c, mapping, key):
        return c.emit("find", word_of(mapping), word, width)
    done = Junction(c)

    def test(entry: Value, at: Word) -> None:
        found = same_item(c, entry.parts[0], key)
        c.choose(found, lambda: done.leave(whole(c.emit("add", at, NO))), lambda: NONE)

    with suppress(DeadEnd):
        sequences.each_position(c, mapping, test)
        done.leave(number(0))
    return word_of(done.merge())


def look_up(c: Context, mapping: Value, key: Value, missing: Callable[[], Value]) -> Value:
    require_hashable(c, key)
    if isinstance(mapping, DictRef):
        shape, width = sequences.layout(c, mapping)
        if missing == c.fail and width == 2 and (word := _key_word(c, mapping, key)):
            return shape.parts[1].filled(iter([c.emit("value_of", word_of(mapping), word)]))
        at = _position(c, mapping, key)
        return c.choose(at, lambda: sequences.load(c, mapping, at).parts[1], missing)
    pairs, done = mapping.parts[0], Junction(c)
    if isinstance(pairs, Row) and all(_is_text(entry.parts[0]) for entry in pairs.parts):
        values = {entry.parts[0]: entry.parts[1] for entry in pairs.parts}
        return c.split(key, lambda one: values.get(one) or missing())

    def test(entry: Value) -> None:
        c.choose(
            same_item(c, entry.parts[0], key), lambda: done.leave(entry.parts[1]), lambda: NONE
        )

    with suppress(DeadEnd):
        sequences.each(c, pairs, test)
        done.leave(missing())
    return done.merge()


def _is_text(value: Value) -> bool:
    return isinstance(value, Known) and type(value.detail) is str


def put(c: Context, mapping: DictRef, key: Value, value: Value, *, is_new: bool = False) -> None:
    """Set a key. `is_new` says that the dict is still being made, so no loop is going over it."""
    require_hashable(c, key)
    entry = pair(key, value)
    c.shapes.widen(mapping.detail[1], entry.shape, grows=not is_new)
    if sequences.layout(c, mapping)[1] == 2 and _key_word(c, mapping, key):
        c.emit("put", word_of(mapping), *sequences.words_for(c, mapping, entry))
        return
    at = _position(c, mapping, key)

    def replace() -> Value:
        key_width = len(sequences.layout(c, mapping)[0].parts[0].words())
        sequences.store(c, mapping, at, pair(UNSET, value), skip=key_width)
        return NONE

    def add() -> Value:
        sequences.append(c, mapping, entry)
        return NONE

    c.choose(at, replace, add)


def contains(c: Context, container: Value, item: Value) -> Word:
    def of(items: Value) -> Value:
        if isinstance(items, DictView) and items.detail == "keys":
            items = items.parts[0]
        if isinstance(items, DictRef | Table) or (
            isinstance(items, DictView) and items.detail == "items"
        ):
            require_hashable(c, item)
        if isinstance(items, DictRef):
            return flag(compare(c, "ne", whole(_position(c, items, item)), number(0)))
        if _is_text(items):
            return c.split(
                item,
                lambda one: (
                    flag(Constant(one.detail in items.detail)) if _is_text(one) else c.fail()
                ),
            )
        if isinstance(items, Known):
            raise sequences.not_for(c, items, "looking in")
        done = Junction(c)

        def test(one: Value) -> None:
            c.choose(same_item(c, one, item), lambda: done.leave(flag(YES)), lambda: NONE)

        with suppress(DeadEnd):
            sequences.each(c, items, test)
            done.leave(flag(NO))
        return done.merge()

    return word_of(c.split(container, of))
