"""The cases for signed overflow, on either side of each place where it starts."""
import math
import operator
from itertools import product

from kir import File, listed, literal
from meaning import WIDTH, signed, wrap

OPERATIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def overflows(op, a, b, width):
    exact = OPERATIONS[op](signed(a, width), signed(b, width))
    return int(exact != signed(exact, width))


def pairs(op, width):
    most = (1 << width - 1) - 1
    cases = list(product([0, 1, -1, most, -most, -most - 1], repeat=2))
    if op != "mul":
        half = 1 << width - 2
        carry = 1 << width // 2
        return cases + [(s * a, t * b) for s, t in product((1, -1), repeat=2) for a, b in (
            (half, half - 1), (half, half), (half, half + 1), (most - carry + 1, carry - 1),
            (most - carry + 1, carry), (carry // 2, carry // 2))]
    root = math.isqrt(most)
    near = [(root, root), (root + 1, root + 1), (1 << width // 2, 1 << width // 2 - 1),
            (1 << width // 2, 1 << width // 2), (3, most // 3), (3, most // 3 + 1),
            (most // 7, 7), (1 << width - 2, 2), (1 << width - 2, 4), ((1 << width // 2) + 1,) * 2]
    return cases + [(s * a, t * b) for s, t in ((1, 1), (1, -1), (-1, -1)) for a, b in near]


def every_form(op, t):
    """Gives the condition as a value, as a branch, negated, and then `checked`'s result or else a."""
    return ["var $taken: i32, $not_taken: i32", f"%value = {op}_overflows %a, %b",
            f"jump_if {op}_fits %a, %b, fits", "$taken = 1", "fits:",
            f"jump_unless {op}_overflows %a, %b, still", "$not_taken = 1", "still:",
            f"%r = checked {op} %a, %b, slow", "ret %value, $taken, $not_taken, %r",
            "cold slow:", "%both = xor %a, %b", "ret %value, $taken, $not_taken, %both"]


def in_registers(f, op, t):
    width = WIDTH[t]
    f.function(f"{op}_{t}", {"a": t, "b": t}, ["i32"] * 3 + [t], every_form(op, t))
    f.expect(pairs(op, width), lambda word, a, b: [overflows(op, a, b, width)] * 3 + [
        a ^ b if overflows(op, a, b, width) else wrap(OPERATIONS[op](a, b), width)])


def flags_of(tests):
    """A bit for each test that holds."""
    body = ["var $flags: i32"]
    for i, test in enumerate(tests):
        body += [f"jump_unless {test}, next{i}", f"$flags = or $flags, {1 << i}", f"next{i}:"]
    return body + ["ret $flags"]


def with_constants(f, op, t):
    width = WIDTH[t]
    most = (1 << width - 1) - 1
    constants = [0, 1, -1, 2, 127, -129, 4096, 0x8000, -0x8000, 0x7FFFFFFF, -0x80000000, -most - 1]
    forms = [(None, k) for k in constants] + [(k, None) for k in (0, -1, 3, most)] + [(None, None)]
    texts = [listed("%a" if x is None else literal(x, t) for x in form) for form in forms]
    f.function(f"{op}_{t}_constants", {"a": t}, ["i32"], flags_of(f"{op}_overflows {x}" for x in texts))
    inputs = {0, 1, -1, -2, most // 2, most // 2 + 1, most // 4096 + 1, most // 127, most - 127,
              most - 126, most - 0x8000, most, -most, -most - 1, -most + 127, -most + 128}
    f.expect([[a] for a in sorted(inputs)], lambda word, a: sum(
        overflows(op, *(a if x is None else x for x in form), width) << i for i, form in enumerate(forms)))


def in_a_word(f, op):
    """An operand is the largest ptr, shifted right, plus a little: an edge at either width."""
    body = []
    for x in "ab":
        body += [f"%{x}1 = ushr -1, %{x}_shift", f"%{x} = add %{x}1, %{x}_more"]
    body += flags_of([f"{op}_overflows %a, %b", f"{op}_fits %a, %b", f"{op}_overflows %a, 2"])
    params = dict.fromkeys(("a_shift", "a_more", "b_shift", "b_more"), "ptr")
    f.function(f"{op}_ptr", params, ["i32"], body)

    def meaning(word, a_shift, a_more, b_shift, b_more):
        a, b = (wrap(-1, word) >> a_shift) + a_more, (wrap(-1, word) >> b_shift) + b_more
        return (1 if overflows(op, a, b, word) else 2) + 4 * overflows(op, a, 2, word)
    operands = [(0, 0), (0, 2), (0, 3), (1, 0), (1, 1), (2, 0), (2, 1)]
    f.expect([a + b for a, b in product(operands, repeat=2)], meaning)


def under_pressure(f, op, t):
    count, width = 30, WIDTH[t]
    total = [f"$sum = add $sum, %v{i}" for i in range(count)]
    body = [f"var $sum: {t}"] + [f"%v{i} = xor %a, {i + 1}" for i in range(count)]
    body += [f"$sum = checked {op} %a, %b, slow", "rest:"] + total
    f.function(f"{op}_{t}_under_pressure", {"a": t, "b": t}, [t],
               body + ["ret $sum", "cold slow:", "$sum = sub %b, %a", "jump rest"])
    most = (1 << width - 1) - 1
    f.expect([[5, 7], [most - 1, 2], [most - 1, -2]], lambda word, a, b: wrap(
        (b - a if overflows(op, a, b, width) else OPERATIONS[op](a, b))
        + sum(a ^ i + 1 for i in range(count)), width))


def write():
    for op in OPERATIONS:
        with File(f"09-overflow/{op}.kir", f"Whether a signed {op} overflows, in each form of the "
                  "test. Its operands are unchanged on both paths.") as f:
            for t in ("i32", "i64"):
                in_registers(f, op, t)
                with_constants(f, op, t)
                under_pressure(f, op, t)
            in_a_word(f, op)
