"""The cases for constants, and for each operation and condition at the edges of each type."""
import math
from itertools import product

from kir import File, is_signalling, listed, literal
from meaning import (FRACTION, INTEGER_BINARY, INTEGER_UNARY, WIDTH, Trap, conditions, default_nan,
                     evaluate, holds, infinity, result_type, rounded, sign_bit, wrap)

INTEGERS = ("i32", "i64", "ptr")
FLOATS = ("f32", "f64")
SHIFTS = ("shl", "ushr", "sshr", "rotl", "rotr")
DIVISIONS = ("sdiv", "udiv", "srem", "urem")


def floats(t, *numbers):
    return [rounded(float(x), t) for x in numbers]


def both_signs(t, values):
    return [value | sign for value in values for sign in (0, sign_bit(t))]


def edges(t):
    """Few enough to try every pair."""
    if t in FRACTION:
        return floats(t, 0, -0.0, 1, -2.5, 0.1, -math.inf) + [
            1, infinity(t) - 1, infinity(t), default_nan(t), sign_bit(t) | infinity(t) | 1]
    if t == "i32":
        return [0, 1, -1, 7, -100, 0x7FFFFFFF, -0x80000000, 0x12345678]
    if t == "i64":
        return [0, 1, -1, -7, 0xFFFFFFFF, 1 << 32, 2**63 - 1, -(2**63), 0x123456789ABCDEF0]
    return [0, 1, -1, 6, -100, 0x12345]


def immediates(t):
    """Either side of what instructions hold."""
    if t in FRACTION:
        return floats(t, 0, -0.0, 1, 2, -0.1, math.inf) + [default_nan(t)]
    small = [0, 1, -1, 2, 3, 5, 8, 10, 127, 128, -128, -129, 255, 2048, 4095, 0x8000, 0xFFFF]
    wide = [0x7FFFFFFF, -0x80000000] + ([1 << 31, 0xFFFFFFFF, 1 << 32, -(2**63)] if t == "i64" else [])
    return small + wide if t in WIDTH else [0, 1, -1, 8, 255, -4096]


def counts(t):
    return [0, 1, 5, 31, 32, 33, 63, 64, -1]


def many_integers(t):
    powers = [p for p in (7, 8, 15, 16, 24, 31, 32, 53, 63) if p < WIDTH.get(t, 31)]
    values = edges(t) + [(1 << p) + d for p in powers for d in (-1, 0)]
    # Ties, and values just past one, which go wrong if they are rounded twice.
    values += [2**24 + 1, 2**24 + 3, -(2**24) - 1]
    if t == "i64":
        values += [2**53 + 1, 2**53 + 3, 2**53 + 2**29 + 1, 2**63 + 2**10 + 1, 2**63 + 2**39 + 1]
    return values


def many_floats(t):
    whole = 2.0 ** FRACTION[t]
    values = floats(t, 0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3.75, whole - 0.5, whole + 1, 1e30, math.inf)
    values += [rounded(0.5, t) - 1, 1, infinity(t) - 1, default_nan(t), infinity(t) | 1]
    return both_signs(t, values)


def conversion_edges(t):
    limits = floats(t, 1, 2**31, 2**32, 2**63, 2**64)
    near = [limit + step for limit in limits for step in (-1, 0, 1)]
    near += floats(t, 0, 1.5, 2**31 + 1, math.inf) + [default_nan(t), infinity(t) | 1]
    return both_signs(t, list(dict.fromkeys(near)))


def fit(value, t, word):
    return wrap(value, WIDTH.get(t, word))


def portable(op, t, cases):
    """The operand lists whose result neither traps nor depends on the word's width."""
    def text(operands, word):
        try:
            bits = evaluate(op, t, [fit(x, t, word) for x in operands], word)
        except Trap:
            return word
        return literal(bits, result_type(op, t), word)
    return [operands for operands in cases if text(operands, 32) == text(operands, 64)]


def with_constants(f, name, op, t, forms, inputs):
    """Each form is a list of operands: constants, or None for the parameter."""
    to = result_type(op, t)
    body = []
    for i, form in enumerate(forms):
        texts = ["%a" if x is None else literal(fit(x, t, 64), t) for x in form]
        texts[0] += "" if None in form else f":{t}"
        body.append(f"%{i} = {op} {listed(texts)}")
    body.append("ret " + listed(f"%{i}" for i in range(len(forms))))
    f.function(name, {"a": t} if inputs else {}, [to] * len(forms), body)
    f.expect([[a] for a in inputs] or [[]], lambda word, a=None: [
        evaluate(op, t, [a if x is None else fit(x, t, word) for x in form], word) for form in forms])


def plain_function(f, op, t, arity):
    params = dict.fromkeys("ab"[:arity], t)
    f.function(f"{op}_{t}", params, [result_type(op, t)],
               [f"%r = {op} {listed('%' + p for p in params)}", "ret %r"])
    return lambda word, *operands: evaluate(op, t, operands, word)


def binary(f, op, t):
    seconds = counts(t) if op in SHIFTS else edges(t)
    firsts = edges(t)[1:] if op in SHIFTS else edges(t)
    meaning = plain_function(f, op, t, 2)
    f.expect(product(firsts, seconds), meaning)

    f.function(f"{op}_{t}_in_place", {"a": t, "b": t}, [t] * 6, [
        f"var $x: {t}, $y: {t}, $z: {t}", "$x, $y, $z = %a, %b, %b", f"$x = {op} $x, %b",
        f"$y = {op} %a, $y", f"$z = {op} $z, $z", f"%same = {op} %a, %a",
        "ret $x, $y, $z, %same, %a, %b"])
    pairs = [floats(t, 1.5, -8), floats(t, -0.0, 3)] if t in FRACTION else [(-100, 7), (5, 3), (9, 2)]
    f.expect(pairs, lambda word, a, b: [
        meaning(word, *pair) for pair in ((a, b), (a, b), (b, b), (a, a))] + [a, b])

    inputs = edges(t)[1:4] + edges(t)[-3:]
    rights = [k for k in (counts(t) if op in SHIFTS else immediates(t)) if k or op not in DIVISIONS]
    if t == "ptr":
        inputs = [1, 6, 20]
        rights = [k for k in rights if len(portable(op, t, [(a, k) for a in inputs])) == len(inputs)]
    if op == "sdiv":
        # The least value may be divided by all but -1.
        with_constants(f, f"{op}_{t}_by_minus_one", op, t, [(None, -1)], inputs)
        rights.remove(-1)
    with_constants(f, f"{op}_{t}_constant_second", op, t, [(None, k) for k in rights], inputs)
    lefts = [0, 1, 77] if t == "ptr" else immediates(t)[:3] + immediates(t)[-3:]
    with_constants(f, f"{op}_{t}_constant_first", op, t, [(k, None) for k in lefts], inputs)
    with_constants(f, f"{op}_{t}_both_constant", op, t,
                   portable(op, t, list(zip(reversed(firsts), seconds[2:]))) or [(6, 3)], [])


def unary(f, op, t, inputs):
    f.expect([[a] for a in inputs], plain_function(f, op, t, 1))
    forms = portable(op, t, [[a] for a in inputs])
    if forms:
        with_constants(f, f"{op}_{t}_constant", op, t, forms[::max(1, len(forms) // 5)], [])


def constants():
    for t in INTEGERS + FLOATS + ("ref",):
        stage = "06-floating-point/constants_" if t in FRACTION else "01-constants/"
        with File(f"{stage}{t}.kir", f"Constants and parameters of type {t} keep their bits.") as f:
            values = edges(t) + immediates(t)
            values += [infinity(t) | 0x12345] if t in FRACTION else many_integers(t)
            values = list(dict.fromkeys(fit(value, t, 64) for value in values))
            for i, value in enumerate(values):
                convention = " keel " if is_signalling(value, t) else ""
                f.add(f"func @constant{i}{convention}() -> {t} {{ ret {literal(value, t)} }}",
                      f"expect @constant{i}() -> {literal(value, t)}")
            f.function("identity", {"a": t}, [t], ["ret %a"])
            f.expect([[value] for value in edges(t)], lambda word, a: a)
            f.function("variable_starts_at_zero", {}, [t], [f"var $x: {t}", "ret $x"])
            f.expect([[]], lambda word: 0)


def integer_operations():
    for op in INTEGER_BINARY:
        with File(f"02-arithmetic/{op}.kir", f"{op} at the edges of each integer type, with its "
                  "result over an operand, and with constants in each place.") as f:
            for t in INTEGERS:
                binary(f, op, t)
    with File("02-arithmetic/unary.kir", "The operations on one integer.") as f:
        for op, t in product(INTEGER_UNARY, INTEGERS):
            if op != "sext32" or t == "i64":
                unary(f, op, t, edges(t) if op in ("copy", "neg", "not") else many_integers(t))
        unary(f, "copy", "ref", edges("ref"))
    with File("02-arithmetic/widths.kir", "Conversions between integers, and between ptr and ref.") as f:
        for op, t in product(("wrap", "s_to_i64", "u_to_i64", "s_to_ptr", "u_to_ptr"), INTEGERS):
            unary(f, op, t, edges(t))
        for t in ("ptr", "ref"):
            unary(f, "bitcast", t, edges(t))


def float_operations():
    for op in ("add", "sub", "mul", "fdiv", "fmin", "fmax", "copysign"):
        with File(f"06-floating-point/{op}.kir", f"{op} at the edges of each float type, with its "
                  "result over an operand, and with constants in each place.") as f:
            for t in FLOATS:
                binary(f, op, t)
    with File("06-floating-point/unary.kir", "The operations on one float.") as f:
        for op, t in product(("copy", "neg", "abs", "sqrt", "ceil", "floor", "trunc", "nearest"), FLOATS):
            unary(f, op, t, edges(t) if op in ("copy", "neg", "abs") else many_floats(t))
    with File("06-floating-point/to_float.kir", "Conversions to a float round once, to nearest.") as f:
        for op, t in product(("s_to_f32", "u_to_f32", "s_to_f64", "u_to_f64"), INTEGERS):
            unary(f, op, t, many_integers(t))
        unary(f, "promote", "f32", edges("f32"))
        ties = floats("f64", 1 + 2**-24, 1 + 3 * 2**-24, 1 + 2**-24 + 2**-52, 2**-150, 1.5 * 2**-150,
                      2**128 - 2**103, 2**128 - 2**103 - 2**80)
        unary(f, "demote", "f64", edges("f64") + ties)
        for t in WIDTH:
            unary(f, "bitcast", t, edges(t))
    with File("06-floating-point/to_integer.kir", "Conversions to an integer that do not trap.") as f:
        for to, kind, t in product(("s32", "u32", "s64", "u64"), ("", "_sat"), FLOATS):
            unary(f, f"to_{to}{kind}", t, conversion_edges(t))


def traps():
    with File("07-traps/division.kir", "A zero divisor traps, and so does a quotient too large.") as f:
        for op, t in product(DIVISIONS, INTEGERS):
            meaning = plain_function(f, op, t, 2)
            f.expect(product(edges(t), (0, -1)), meaning, traps=True)
            for name, k in (("zero", 0), ("minus_one", -1))[:2 if op == "sdiv" and t != "ptr" else 1]:
                f.function(f"{op}_{t}_by_{name}", {"a": t}, [t], [f"%r = {op} %a, {k}", "ret %r"])
                f.expect([[a] for a in edges(t)[-2:]],
                         lambda word, a: meaning(word, a, fit(k, t, word)), traps=True)
            f.function(f"{op}_{t}_unused", {"b": t}, [], [f"%r = {op} 1, %b", "ret"])
            f.add(f"expect @{f.name}(0) traps divide_by_zero", f"expect @{f.name}(1)")
    with File("07-traps/conversion.kir", "A NaN traps as an integer, and so does a float too large.") as f:
        for to, t in product(("s32", "u32", "s64", "u64"), FLOATS):
            f.expect([[a] for a in conversion_edges(t)], plain_function(f, f"to_{to}", t, 1), traps=True)
    with File("07-traps/conditions.kir", "trap_if with each condition of each type.") as f:
        for t in INTEGERS + FLOATS + ("ref",):
            pairs = [(1, 1), (1, 2), (-1, 2), (2, -1)]
            if t in FRACTION:
                pairs = [floats(t, *pair) for pair in pairs[:2] + pairs[3:]] + [(default_nan(t), 0)]
            for cond in conditions(t):
                f.function(f"{cond}_{t}", {"a": t, "b": t}, [], [f"trap_if {cond} %a, %b, 20", "ret"])

                def meaning(word, a, b):
                    if holds(cond, t, a, b, word):
                        raise Trap(20)
                    return []
                f.expect(pairs, meaning, traps=True)
                f.expect(pairs, meaning)


# Each way to use a condition shifts one bit into $bits.
USES = {
    "value": lambda n, test: [f"%c{n} = {test}", "$bits = add $bits, $bits", f"$bits = or $bits, %c{n}"],
    "select": lambda n, test: ["$bits = add $bits, $bits", f"%set{n} = or $bits, 1",
                               f"$bits = select {test}, %set{n}, $bits"],
    "jump_if": lambda n, test: ["$bits = add $bits, $bits", f"jump_if {test}, yes{n}",
                                "$bits = xor $bits, 1", f"yes{n}: $bits = xor $bits, 1"],
    "jump_unless": lambda n, test: ["$bits = add $bits, $bits", f"jump_unless {test}, no{n}",
                                    "$bits = or $bits, 1", f"no{n}:"],
}


def condition_function(f, name, t, use, forms):
    """Each form is a pair of operands: a parameter's name, or a constant."""
    params = dict.fromkeys(sorted({x for form in forms for x in form if isinstance(x, str)}), t)
    tests = list(product(forms, conditions(t)))
    body = ["var $bits: i32"]
    for n, (form, cond) in enumerate(tests):
        operands = ["%" + x if x in params else literal(fit(x, t, 64), t) for x in form]
        body += USES[use](n, f"{cond} {listed(operands)}")
    f.function(name, params, ["i32"], body + ["ret $bits"])

    def meaning(word, *args):
        given = dict(zip(params, args))
        return int("".join(str(int(holds(cond, t, *(fit(given.get(x, x), t, word) for x in form), word)))
                           for form, cond in tests), 2)
    return meaning


def condition_cases():
    for t in INTEGERS + FLOATS + ("ref",):
        values = edges(t)[:-1] if t in FRACTION else edges(t)[:3] + edges(t)[-4:-1]
        bounds = floats(t, 0, 1) if t in FRACTION else [0, -1, 4096] + ([1 << 32] if t == "i64" else [])
        for stage, uses in (("02-arithmetic/compare", ("value", "select")),
                            ("04-branches/conditions", ("jump_if", "jump_unless"))):
            stage = "06-floating-point/" + stage.split("/")[1] if t in FRACTION else stage
            with File(f"{stage}_{t}.kir", f"Each condition of {t}, used as {' and as '.join(uses)}. "
                      "A result has a bit for each test, the first test's highest.") as f:
                for use in uses:
                    f.expect(product(values, values), condition_function(f, use, t, use, [("a", "b")]))
                singles = [[a] for a in values]
                f.expect(singles, condition_function(f, "with_itself", t, uses[0], [("a", "a")]))
                for i, k in enumerate(bounds):
                    meaning = condition_function(f, f"with_constant{i}", t, uses[0], [("a", k), (k, "a")])
                    f.expect(singles + ([] if k in values else [[k]]), meaning)


def write():
    constants()
    integer_operations()
    float_operations()
    condition_cases()
    traps()
