"""The cases for each load and store, and for frames of every size."""
from itertools import product

from kir import File, listed, literal
from meaning import FRACTION, WIDTH, signed, wrap

LOADS = {"load": 0, "load_u8": 8, "load_s8": 8, "load_u16": 16, "load_s16": 16, "load_u32": 32,
         "load_s32": 32}
STORES = {"store": 0, "store8": 8, "store16": 16, "store32": 32}
PATTERNS = [0x8899AABBCCDDEEF1, 0x0102030405060778, 0x80FF7F00017F80FF]


def forms(ops):
    """Each operation, type and width in bits, but for whole words, whose width is the target's."""
    for (op, bits), t in product(ops.items(), ("i32", "i64", "ptr", "f32", "f64")):
        if (t in WIDTH if bits == 0 else t == "i64" or (bits < 32 and t not in FRACTION)):
            yield op, t, bits or WIDTH[t]


def places(bits):
    """Offsets and flags."""
    return [(offset, f"{order}{' unaligned' if offset % (bits // 8) else ''}")
            for offset, order in product((8, 3), ("little", "big"))]


def stage(t):
    return "06-floating-point/memory_" if t in FRACTION else "03-memory/"


def loads(f, op, t, bits):
    body = ["slot &s: 16 align 8", "store [&s], %bytes little", "store [&s + 8], %bytes little"]
    body += [f"%{i}: {t} = {op} [&s + {offset}] {flags}" for i, (offset, flags) in enumerate(places(bits))]
    f.function(f"{op}_{t}", {"bytes": "i64"}, [t] * 4, body + ["ret %0, %1, %2, %3"])

    def meaning(word, pattern):
        memory = pattern.to_bytes(8, "little") * 2
        values = [int.from_bytes(memory[offset:offset + bits // 8], flags.split()[0])
                  for offset, flags in places(bits)]
        return [wrap(signed(v, bits) if "_s" in op else v, WIDTH.get(t, word)) for v in values]
    f.expect([[pattern] for pattern in PATTERNS], meaning)


def stores(f, op, t, bits):
    value = wrap(PATTERNS[0], WIDTH.get(t, 31))
    for name, operand, stored in (("", "%a", value), ("_constant", f"{literal(value, t)}:{t}", value),
                                  ("_zero", f"0:{t}", 0)):
        body, expected = ["slot &s: 16 align 8"], []
        for i, (offset, flags) in enumerate(places(bits)):
            body += ["store [&s], 0x5555555555555555:i64", "store [&s + 8], 0x5555555555555555:i64",
                     f"{op} [&s + {offset}], {operand} {flags}", f"%low{i}: i64 = load [&s] big",
                     f"%high{i}: i64 = load [&s + 8] big"]
            memory = bytearray(b"\x55" * 16)
            memory[offset:offset + bits // 8] = wrap(stored, bits).to_bytes(bits // 8, flags.split()[0])
            expected += [int.from_bytes(memory[:8], "big"), int.from_bytes(memory[8:], "big")]
        body.append("ret " + listed(f"%low{i}, %high{i}" for i in range(4)))
        f.function(f"{op}_{t}{name}", {} if name else {"a": t}, ["i64"] * 8, body)
        f.expect([[] if name else [value]], lambda word, *args: expected)


def at_every_alignment(f, op, t, bits, order):
    """The address is known only at run time. A store gives back the 16 bytes around it."""
    size, memory = bits // 8, bytes(range(0x81, 0x91))
    value = wrap(PATTERNS[0], WIDTH.get(t, 31))
    body = ["slot &s: 16 align 8", f"store [&s], 0x{memory[:8].hex()}:i64 big",
            f"store [&s + 8], 0x{memory[8:].hex()}:i64 big"]
    flags = f"may_trap unaligned {order}"
    if op in LOADS:
        f.function(f"{op}_{t}_{order}", {"at": "i32"}, [t],
                   body + [f"%r: {t} = {op} [&s + %at] {flags}", "ret %r"])
    else:
        f.function(f"{op}_{t}_{order}", {"at": "i32", "a": t}, ["i64"] * 2,
                   body + [f"{op} [&s + %at], %a {flags}", "%low: i64 = load [&s] big",
                           "%high: i64 = load [&s + 8] big", "ret %low, %high"])

    def meaning(word, at, *stored):
        if not stored:
            loaded = int.from_bytes(memory[at:at + size], order)
            return wrap(signed(loaded, bits) if "_s" in op else loaded, WIDTH.get(t, word))
        after = memory[:at] + wrap(value, bits).to_bytes(size, order) + memory[at + size:]
        return [int.from_bytes(after[:8], "big"), int.from_bytes(after[8:], "big")]
    f.expect([[at] if op in LOADS else [at, value] for at in range(8)], meaning)


def far_offsets(f, store, load, t, size):
    """Each place gets its own number, while both parameters stay live."""
    limits = (128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 1 << 20)
    offsets = [limit + step for limit in limits for step in (-size, 0)]
    body = [f"slot &frame: {limits[-1] + 8} align 8", "slot &beyond: 8 align 8",
            f"var $n: {t}, $sum: {t}, $x: {t}", "$n = %first", "%end = add &frame, 65536"]
    for address in [f"&frame + {offset}" for offset in offsets] + ["&beyond"]:
        body += [f"{store} [{address}], $n", "$n = add $n, %step"]
    for address in [f"%end {'-' if o < 65536 else '+'} {abs(o - 65536)}" for o in offsets] + ["&beyond"]:
        body += [f"$x = {load} [{address}]", "$x = mul $x, $x", "$sum = add $sum, $x"]
    f.function(f"{store}_{t}", {"first": t, "step": t}, [t] * 3, body + ["ret $sum, %first, %step"])
    total = sum((5 + 3 * i) ** 2 for i in range(len(offsets) + 1))
    f.add(f"expect @{f.name}(5, 3) -> ({total}, 5, 3)")


def write():
    for name, ops, write_one in (("loads", LOADS, loads), ("stores", STORES, stores)):
        for kind in ("i32", "f32"):
            with File(f"{stage(kind)}{name}.kir",
                      f"The {name} of each width, in both byte orders, aligned and not.") as f:
                for op, t, bits in forms(ops):
                    if stage(t) == stage(kind):
                        write_one(f, op, t, bits)
    for kind in ("i32", "f32"):
        with File(f"{stage(kind)}alignments.kir",
                  "Each access of several bytes, in both byte orders, at every alignment.") as f:
            for (op, t, bits), order in product(forms(LOADS | STORES), ("little", "big")):
                if stage(t) == stage(kind) and bits > 8:
                    at_every_alignment(f, op, t, bits, order)
    about = "Values survive on either side of each limit that an offset field has on some machine."
    with File("03-memory/far_offsets.kir", about) as f:
        for form in (("store8", "load_u8", "i32", 1), ("store16", "load_s16", "i32", 2),
                     ("store", "load", "i32", 4), ("store", "load", "i64", 8)):
            far_offsets(f, *form)
    with File("06-floating-point/far_offsets.kir", about) as f:
        far_offsets(f, "store", "load", "f32", 4)
        far_offsets(f, "store", "load", "f64", 8)
