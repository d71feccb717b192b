"""Modules of a given size that press on ptxc's own passes."""

import re
from collections.abc import Callable, Iterator

KERNEL = "define ptx_kernel void @k(ptr %p, i32 %n) {\nentry:"


def _nest(depth: int, bound: str) -> Iterator[str]:
    yield f"{KERNEL}\n  br label %head0"
    for level in range(depth):
        above = f"head{level - 1}" if level else "entry"
        yield f"head{level}:\n  %i{level} = phi i32 [0, %{above}], [%next{level}, %tail{level}]"
        yield f"  store volatile i32 %i{level}, ptr %p\n  br label %head{level + 1}"
    yield f"head{depth}:\n  br label %tail{depth - 1}"
    for level in reversed(range(depth)):
        after = f"tail{level - 1}" if level else "done"
        yield f"tail{level}:\n  %next{level} = add nsw i32 %i{level}, 1"
        yield f"  %more{level} = icmp slt i32 %next{level}, {bound}"
        yield f"  br i1 %more{level}, label %head{level}, label %{after}"
    yield "done:\n  ret void\n}"


def loop_nest(size: int) -> Iterator[str]:
    """Loops inside one another."""
    return _nest(size, "%n")


def unrolling(size: int) -> Iterator[str]:
    """Loops of two trips inside one another, which unroll to 2^size copies."""
    return _nest(size, "2")


def live_values(size: int) -> Iterator[str]:
    """Stack variables that are all live across a chain of branches."""
    yield KERNEL
    yield from (f"  %x{each} = alloca i32" for each in range(size))
    for each in range(size):
        yield f"  %v{each} = load volatile i32, ptr %p\n  store i32 %v{each}, ptr %x{each}"
    for each in range(size):
        yield f"  %c{each} = icmp ult i32 %v{each}, %n"
        yield f"  br i1 %c{each}, label %set{each}, label %join{each}"
        yield f"set{each}:\n  store volatile i32 0, ptr %p\n  store i32 %n, ptr %x{each}"
        yield f"  br label %join{each}\njoin{each}:"
    for each in range(size):
        yield f"  %w{each} = load i32, ptr %x{each}\n  store volatile i32 %w{each}, ptr %p"
    yield "  ret void\n}"


def inlining(size: int) -> Iterator[str]:
    """Functions that each call the next twice, which inline to 2^size copies."""
    for level in range(size):
        yield f"define internal void @f{level}(ptr %p) {{"
        yield f"  call void @f{level + 1}(ptr %p)\n" * 2 + "  ret void\n}"
    yield f"define internal void @f{size}(ptr %p) {{\n  store volatile i32 1, ptr %p\n  ret void\n}}"
    yield f"{KERNEL}\n  call void @f0(ptr %p)\n  ret void\n}}"


def strided_loops(size: int) -> Iterator[str]:
    """Counted loops over columns, one after another, with a first-trip flag and a carried cell."""
    yield f"{KERNEL}\n  br label %after0\nafter0:"
    for each in range(size):
        i, entry, loop = f"%i{each}", f"%after{each}", f"%loop{each}"
        yield f"  br label {loop}\nloop{each}:\n  {i} = phi i32 [0, {entry}], [{i}.next, {loop}]"
        yield f"  {i}.first = phi i1 [true, {entry}], [false, {loop}]"
        yield f"  {i}.row = mul nsw i32 {i}, %n\n  {i}.at = getelementptr i32, ptr %p, i32 {i}.row"
        yield f"  {i}.cell = load i32, ptr %p\n  {i}.old = load i32, ptr {i}.at"
        yield f"  {i}.new = select i1 {i}.first, i32 {each}, i32 {i}.old"
        yield f"  {i}.sum = add i32 {i}.cell, {i}.new\n  store i32 {i}.sum, ptr %p"
        yield f"  {i}.next = add nsw i32 {i}, 1\n  {i}.more = icmp slt i32 {i}.next, %n"
        yield f"  br i1 {i}.more, label {loop}, label %after{each + 1}\nafter{each + 1}:"
    yield "  ret void\n}"


def checked_loops(size: int) -> Iterator[str]:
    """Loops one after another, each with a bounds check, a fixed test, or a second exit."""
    yield f"{KERNEL}\n  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"
    yield "  br label %after0\nafter0:"
    for each in range(size):
        i, entry, after = f"%i{each}", f"%after{each}", f"%after{each + 1}"
        tested, bound, otherwise = [
            (i, "%thread", "%panic"),
            ("%n", each, f"%latch{each}"),
            (i, "%thread", after),
        ][each % 3]
        yield f"  br label %loop{each}\nloop{each}:"
        yield f"  {i} = phi i32 [0, {entry}], [{i}.next, %latch{each}]"
        yield f"  {i}.test = icmp ult i32 {tested}, {bound}"
        yield f"  br i1 {i}.test, label %body{each}, label {otherwise}\nbody{each}:"
        yield f"  {i}.row = shl i32 {i}, 6\n  {i}.index = add i32 {i}.row, %thread"
        yield f"  {i}.below = add nsw i32 {i}.index, %n"
        yield f"  {i}.from = getelementptr i32, ptr %p, i32 {i}.index"
        yield f"  {i}.to = getelementptr i32, ptr %p, i32 {i}.below"
        yield f"  {i}.cell = load i32, ptr {i}.from\n  store i32 {i}.cell, ptr {i}.to"
        yield f"  br label %latch{each}\nlatch{each}:"
        yield f"  {i}.next = add nsw i32 {i}, 1\n  {i}.more = icmp slt i32 {i}.next, %n"
        yield f"  br i1 {i}.more, label %loop{each}, label {after}\nafter{each + 1}:"
    yield "  ret void\npanic:\n  call void @llvm.trap()\n  unreachable\n}"


def panics(size: int) -> Iterator[str]:
    """Long divisions, whose checks share a dead end in groups of a hundred."""
    yield f"{KERNEL}\n  %x0 = sext i32 %n to i64"
    for each in range(size):
        yield f"  %d{each} = load volatile i64, ptr %p\n  %z{each} = icmp eq i64 %d{each}, 0"
        yield f"  br i1 %z{each}, label %panic{each // 100}, label %fine{each}\nfine{each}:"
        yield f"  %x{each + 1} = sdiv i64 %x{each}, %d{each}"
    yield f"  store i64 %x{size}, ptr %p\n  ret void"
    for group in range((size + 99) // 100):
        yield f"panic{group}:\n  call void @llvm.trap()\n  unreachable"
    yield "}"


def tangles(size: int) -> Iterator[str]:
    """Cycles with two entries, one after another."""
    yield KERNEL
    for each in range(size):
        yield f"  %v{each} = load volatile i1, ptr %p"
        yield f"  br i1 %v{each}, label %left{each}, label %right{each}"
        for side, other in (("left", "right"), ("right", "left")):
            yield f"{side}{each}:\n  %{side}{each}.on = load volatile i1, ptr %p"
            yield f"  br i1 %{side}{each}.on, label %{other}{each}, label %after{each}"
        yield f"after{each}:"
    yield "  ret void\n}"


def tail_calls(size: int) -> Iterator[str]:
    """A function that calls itself last on many paths."""
    yield "define i32 @f(ptr %p, i32 %n) {\nentry:"
    for each in range(size):
        yield f"  %v{each} = load volatile i1, ptr %p"
        yield f"  br i1 %v{each}, label %call{each}, label %on{each}\ncall{each}:"
        yield f"  %r{each} = call i32 @f(ptr %p, i32 {each})\n  ret i32 %r{each}\non{each}:"
    yield "  ret i32 %n\n}"


def copied(module: str, copies: int) -> str:
    """The module with each function defined `copies` times, under new names."""
    functions = "".join(re.findall(r"^define .*?^}\n", module, re.MULTILINE | re.DOTALL))
    names = set(re.findall(r"^define [^@]*(@[\w.$]+)", functions, re.MULTILINE))

    def copy(number: int) -> str:
        return re.sub(
            r"@[\w.$]+", lambda name: name[0] + f"_copy{number}" * (name[0] in names), functions
        )

    return module + "".join(copy(number) for number in range(1, copies))


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    shape.__name__: shape
    for shape in (
        loop_nest,
        unrolling,
        live_values,
        inlining,
        strided_loops,
        checked_loops,
        panics,
        tangles,
        tail_calls,
    )
}
