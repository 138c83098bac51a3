#!/usr/bin/env python3
"""Writes C callers and callees of hard and of random signatures, in the macros of cases.c.

    generate.py [SEED [COUNT]] > cases.inc

With no arguments, it writes the cases.inc that is committed.
"""
import random
import re
import sys

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "bool", "ptr"]
FLOATS = ["f32", "f64"]
PROMOTED = ["i32", "u32", "i64", "ptr", "f64", "f64"]

FIVE = "i64, i64, i64, i64, i64, "
DOUBLES = "f64, " * 7

NAMED = {
    "struct_meets_the_last_argument_register": [
        f"({FIVE}f32, {{i64, i64}}, i64) -> i64",
        f"({FIVE}f32, {{i64, f64}}, i64) -> i64",
        f"({FIVE}f32, {{f64, i32}}, i64, f64) -> {{i64[3]}}",
        f"({FIVE}i32, i32, {{i64, i32}}, i32)",
        f"({DOUBLES}{{f64, f64}}, f64, {{f32, i32}})",
        "(i32, i32, i32, {i32, i32, i8}, i32)",
        "(i32, {i64, i32}, i32)",
        f"({DOUBLES}f64, f32, i32, {{i32[4]}}, i32)",
        f"({DOUBLES}f64, f32, i32, i32, i64, i32) -> {{i32[2]}}",
    ],
    "variadic_call": [
        "(ptr, ..., i32, f64, {i32, f32}, i64, f64, {f64, i64}, {f32, f32}, i32, {f64, f64}, f64,"
        " {i8[3]}, {f64[3]}) -> i32",
        f"(i32, ..., {DOUBLES}f64, f64, u32) -> f64",
        "(f32, f64, ..., f64) -> f32",
        "(f64, ...) -> f64",
        "({f32, f32}, i32, ...) -> {f32, f32}",
        "(i32, ..., {f32}) -> {f32}",
    ],
    "small_integers": [
        "(u32, i8, u8, i16, u16, bool, u32, u32, i8, u32, bool) -> u32",
        "(u8) -> i8", "(i8) -> u8", "(u16) -> i16", "(i16) -> u16", "(bool) -> bool",
    ],
    "float_aggregates": [
        "(f32, f64, {f32[3]}, f32, f32, {f32, f32}) -> {f32[4]}",
        "(f32, {f32, f32}, {f64[4]}, {f64[3]}, f32) -> {f64, {f64[2]}, f64}",
        "({f32}, {f64}, {f32[1]}, {f64[1]}, {{f64}}) -> {{f32}}",
        "({f32, i32}, {i32, f32}, {f32, f64}, {i8, f64}) -> {f32, f64}",
        f"({FIVE}i32, {{i32, f32}}, {DOUBLES}{{f32, i32}}, {{f64, f64}}, {{f32, i32}})"
        " -> {i32, f32, f64, i64, f32}",
    ],
    "odd_sizes": [
        "({i8}, {i16}, {u8[3]}, {i32}, {i8[5]}, {i16[3]}, {u8[7]}) -> {u8[3]}",
        "({u8[9]}, {i16[7]}, {u8[15]}, {u8[17]}) -> {u8[15]}",
        "(i32, {f64, i8[90], f64}, i32) -> {u8[33]}",
    ],
}


def tokens_of(text):
    return re.findall(r"\.\.\.|->|\w+|\S", text)


def read_type(tokens):
    """Takes a type from the front, and returns it as C spells it."""
    token = tokens.pop(0)
    if token != "{":
        return token
    members = []
    while token != "}":
        member = f"{read_type(tokens)} m{len(members)}"
        if tokens[0] == "[":
            member += "".join(tokens.pop(0) for _ in range(3))
        members.append(member + ";")
        token = tokens.pop(0)
    return "struct { " + " ".join(members) + " }"


def read_signature(text):
    """Returns the C types of the parameters, how many are named if it is variadic, and the result."""
    tokens = tokens_of(text)[1:]
    params, named = [], None
    while tokens[0] != ")":
        if tokens[0] == "...":
            named = len(params)
            tokens.pop(0)
        elif tokens[0] == ",":
            tokens.pop(0)
        else:
            params.append(read_type(tokens))
    return params, named, read_type(tokens[2:]) if tokens[1:] else None


def write_case(number, text):
    params, named, result = read_signature(text)
    types = params + [result or "void"]
    kinds = ["INTEGER" if t in INTEGERS and t != "ptr" else "BYTES" for t in types]
    for i, c_type in enumerate(types):
        if c_type.startswith("struct"):
            types[i] = f"t{number}_{i}"
            print(f"typedef {c_type} {types[i]};")
    fixed = len(params) if named is None else named
    declared = [f"{types[i]} a{i}" for i in range(fixed)] + ["..."] * (named is not None)
    body = [f"SEE_{kinds[i]}({i}, a{i});" for i in range(fixed)]
    if named is not None:
        body.append(f"va_list list; va_start(list, a{fixed - 1});")
        body += [f"SEE_{kinds[i]}({i}, va_arg(list, {types[i]}));" for i in range(fixed, len(params))]
        body.append("va_end(list);")
    call = f"CALL({number})(" + ", ".join(f"SENT({i}, {types[i]})" for i in range(len(params))) + ")"
    if result:
        body.append(f"return SENT(RESULT, {types[-1]});")
        call = f"SEE_{kinds[-1]}(RESULT, {call})"
    print(f"static {types[-1]} callee{number}({', '.join(declared) or 'void'}) {{ {' '.join(body)} }}")
    print(f"CALLER({number}) {{ {call}; }}")
    return " + ".join(f"sizeof({t})" for t in types if t.startswith("t")) or "0"


def draw_struct(rng, depth, scalars):
    members = []
    for _ in range(rng.choice([1, 1, 2, 2, 2, 3, 4] if depth == 0 else [1, 2])):
        nests = depth < 2 and rng.random() < 0.2
        member = draw_struct(rng, depth + 1, scalars) if nests else rng.choice(scalars)
        # No length is 1: GCC 12 for sparc64 crashes on {f32[1]} once the integer registers are full.
        members.append(member + (f"[{rng.choice([2, 2, 2, 3, 5])}]" if rng.random() < 0.2 else ""))
    return "{" + ", ".join(members) + "}"


def draw_type(rng, scalars, floats):
    """`floats` is how much the signature leans to them, so that either file of registers fills."""
    leans = rng.random() < floats
    if rng.random() < 0.5:
        return rng.choice([s for s in scalars if (s in FLOATS) == leans])
    members = [["f32"], ["f64"], FLOATS] if leans else [INTEGERS, ["i8", "u16"], FLOATS + INTEGERS[3:7]]
    return draw_struct(rng, 0, rng.choice(members))


def draw_signature(rng):
    floats = rng.choice([0.2, 0.5, 0.8])
    params = [draw_type(rng, INTEGERS + FLOATS, floats) for _ in range(rng.choice([0, 1, 2, 3, 5, 8, 12]))]
    if rng.random() < 0.25:
        # va_start needs a last parameter that C would not promote.
        params += [draw_type(rng, PROMOTED, floats), "..."]
        params += [draw_type(rng, PROMOTED, floats) for _ in range(rng.randrange(9))]
    result = " -> " + draw_type(rng, INTEGERS + FLOATS, floats) if rng.random() < 0.9 else ""
    return f"({', '.join(params)}){result}"


def main():
    seed = int(sys.argv[1]) if sys.argv[1:] else 1
    count = int(sys.argv[2]) if sys.argv[2:] else 60
    rng = random.Random(seed)
    cases = [(group, text) for group, texts in NAMED.items() for text in texts]
    cases += [("random", draw_signature(rng)) for _ in range(count)]
    print(f"/* Written by generate.py {seed} {count}. */")
    sizes = [write_case(number, text) for number, (_, text) in enumerate(cases)]
    print("const c_case cases[] = {")
    for number, (group, text) in enumerate(cases):
        print(f'    CASE({number}, "{group}", "{text}", {sizes[number]}),')
    print("};")


main()
