"""What each operation means, from its definition and in exact arithmetic. It shares nothing with Keel.

A value is its bits, as a non-negative integer. An operation may instead give the name of a NaN
pattern, or raise Trap.
"""
import math
import struct
from fractions import Fraction

WIDTH = {"i32": 32, "i64": 64, "f32": 32, "f64": 64}
FRACTION = {"f32": 23, "f64": 52}


class Trap(Exception):
    pass


def wrap(n, width):
    return n % (1 << width)


def signed(n, width):
    n = wrap(n, width)
    return n - (1 << width) if n >> (width - 1) else n


def divide(a, b):
    """Towards zero."""
    if b == 0:
        raise Trap("divide_by_zero")
    return math.trunc(Fraction(a, b))


def sdiv(a, b, w):
    quotient = divide(signed(a, w), signed(b, w))
    if quotient == 1 << (w - 1):
        raise Trap("overflow")
    return quotient


INTEGER_BINARY = {
    "add": lambda a, b, w: a + b,
    "sub": lambda a, b, w: a - b,
    "mul": lambda a, b, w: a * b,
    "and": lambda a, b, w: a & b,
    "or": lambda a, b, w: a | b,
    "xor": lambda a, b, w: a ^ b,
    "shl": lambda a, b, w: a << b % w,
    "ushr": lambda a, b, w: a >> b % w,
    "sshr": lambda a, b, w: signed(a, w) >> b % w,
    "rotl": lambda a, b, w: a << b % w | a >> (w - b % w),
    "rotr": lambda a, b, w: a >> b % w | a << (w - b % w),
    "sdiv": sdiv,
    "udiv": lambda a, b, w: divide(a, b),
    "srem": lambda a, b, w: signed(a, w) - signed(b, w) * divide(signed(a, w), signed(b, w)),
    "urem": lambda a, b, w: a - b * divide(a, b),
}

INTEGER_UNARY = {
    "copy": lambda a, w: a,
    "neg": lambda a, w: -a,
    "not": lambda a, w: ~a,
    "clz": lambda a, w: w - a.bit_length(),
    "ctz": lambda a, w: (a & -a).bit_length() - 1 if a else w,
    "popcnt": lambda a, w: bin(a).count("1"),
    "bswap": lambda a, w: int.from_bytes(a.to_bytes(w // 8, "little"), "big"),
    "sext8": lambda a, w: signed(a, 8),
    "sext16": lambda a, w: signed(a, 16),
    "sext32": lambda a, w: signed(a, 32),
}

# ---- Floats ----


def sign_bit(t):
    return 1 << (WIDTH[t] - 1)


def infinity(t):
    return sign_bit(t) - (1 << FRACTION[t])


def default_nan(t):
    return infinity(t) | 1 << (FRACTION[t] - 1)


def is_nan(bits, t):
    return bits & ~sign_bit(t) > infinity(t)


def number(bits, t):
    return struct.unpack("<f" if t == "f32" else "<d", bits.to_bytes(WIDTH[t] // 8, "little"))[0]


def rounded(x, t):
    """The bits of the float nearest to an integer, a fraction or a double; ties go to even."""
    if isinstance(x, float) and math.isnan(x):
        return "default_nan"
    negative = math.copysign(1, x) < 0 if isinstance(x, float) else x < 0
    sign = sign_bit(t) if negative else 0
    if x == 0 or x in (math.inf, -math.inf):
        return sign | (infinity(t) if x else 0)
    x = abs(Fraction(x))
    least = 2 - (1 << (WIDTH[t] - FRACTION[t] - 2))
    exponent = x.numerator.bit_length() - x.denominator.bit_length()
    exponent = max(exponent - (Fraction(2) ** exponent > x), least)
    significand = round(x / Fraction(2) ** (exponent - FRACTION[t]))
    return sign | min(((exponent - least) << FRACTION[t]) + significand, infinity(t))


def nan_from(operands, t):
    """The pattern of the result if an operand is a NaN, or else None."""
    nans = [bits & ~sign_bit(t) for bits in operands if is_nan(bits, t)]
    if not nans:
        return None
    return "default_nan" if all(nan == default_nan(t) for nan in nans) else "any_nan"


def fdiv(x, y):
    if y != 0:
        return x / y
    return math.nan if x == 0 else math.copysign(math.inf, x) * math.copysign(1, y)


def zero_aware(x):
    return x, math.copysign(1, x)


def to_whole(how):
    return lambda x: x if math.isinf(x) else math.copysign(how(x), x)


# A double has more than twice an f32's digits, so rounding these twice does no harm.
FLOAT_ARITHMETIC = {
    "add": lambda x, y: x + y,
    "sub": lambda x, y: x - y,
    "mul": lambda x, y: x * y,
    "fdiv": fdiv,
    "fmin": lambda x, y: min(x, y, key=zero_aware),
    "fmax": lambda x, y: max(x, y, key=zero_aware),
    "sqrt": lambda x: math.nan if x < 0 else math.sqrt(x),
    "ceil": to_whole(math.ceil),
    "floor": to_whole(math.floor),
    "trunc": to_whole(math.trunc),
    "nearest": to_whole(round),
}

SIGN_OPERATIONS = {
    "copy": lambda sign, a: a,
    "neg": lambda sign, a: a ^ sign,
    "abs": lambda sign, a: a & ~sign,
    "copysign": lambda sign, a, b: a & ~sign | b & sign,
}


def to_integer(op, a, t):
    width = int(op[4:6])
    low = -(1 << (width - 1)) if op[3] == "s" else 0
    high = low + (1 << width) - 1
    saturates = op.endswith("_sat")
    if is_nan(a, t):
        if saturates:
            return 0
        raise Trap("invalid_conversion")
    x = number(a, t)
    whole = x if math.isinf(x) else math.trunc(x)
    if not saturates and not low <= whole <= high:
        raise Trap("overflow")
    return wrap(max(low, min(high, whole)), width)


def result_type(op, t):
    if op == "bitcast":
        return {"i32": "f32", "f32": "i32", "i64": "f64", "f64": "i64", "ptr": "ref", "ref": "ptr"}[t]
    if op.startswith("to_"):
        return "i" + op[4:6]
    if "_to_" in op:
        return op[5:]
    return {"wrap": "i32", "promote": "f64", "demote": "f32"}.get(op, t)


def evaluate(op, t, operands, word):
    """`word` is the width of a ptr and a ref."""
    to = result_type(op, t)
    width, a = WIDTH.get(t, word), operands[0]
    if op == "bitcast":
        return a
    if t not in FRACTION:
        if op == "wrap" or "_to_" in op:
            value = signed(a, width) if op[0] == "s" else a
        else:
            value = (INTEGER_BINARY.get(op) or INTEGER_UNARY[op])(*operands, width)
        return rounded(value, to) if to in FRACTION else wrap(value, WIDTH.get(to, word))
    if op in SIGN_OPERATIONS:
        return SIGN_OPERATIONS[op](sign_bit(t), *operands)
    if op.startswith("to_"):
        return to_integer(op, a, t)
    compute = FLOAT_ARITHMETIC.get(op, lambda x: x)
    return nan_from(operands, t) or rounded(compute(*(number(x, t) for x in operands)), to)


# ---- Conditions ----

ORDERS = {
    "lt": lambda x, y: x < y,
    "ge": lambda x, y: x >= y,
    "gt": lambda x, y: x > y,
    "le": lambda x, y: x <= y,
}


def conditions(t):
    orders = [] if t == "ref" else list(ORDERS) + ["u" + name for name in ORDERS]
    return ["eq", "ne"] + orders + ([] if t in FRACTION else ["no_bits", "any_bits"])


def holds(cond, t, a, b, word):
    if cond.endswith("_bits"):
        return (a & b == 0) == (cond == "no_bits")
    if t in FRACTION:
        if is_nan(a, t) or is_nan(b, t):
            return cond == "ne" or cond[0] == "u"
        a, b = number(a, t), number(b, t)
    elif cond[0] != "u":
        a, b = signed(a, WIDTH.get(t, word)), signed(b, WIDTH.get(t, word))
    if cond in ("eq", "ne"):
        return (a == b) == (cond == "eq")
    return ORDERS[cond.lstrip("u")](a, b)


def digest(words):
    """What the host's functions make of their arguments."""
    total = 0
    for word in words:
        total = wrap(31 * total + word, 64)
    return total
