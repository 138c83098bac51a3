"""The cases that sweep: branch distances, orders of arguments, and numbers of live values."""
from itertools import permutations, product

from kir import File, listed
from meaning import digest, rounded, wrap

RUNGS = 24


def ladders():
    """A ladder's branches are a rung apart, and the padding moves them all by less than a rung."""
    paddings = [[], ["$x = not $x"], ["$x = xor $x, 1"], ["$x = xor $x, 0x1234"]]
    effects = [lambda x: x, lambda x: ~x, lambda x: x ^ 1, lambda x: x ^ 0x1234]
    with File("04-branches/distances.kir", "Branches over every distance up to a few hundred bytes, "
              "in both directions, each both taken and not taken.") as f:
        for first, second in ((0, 0), (1, 0), (2, 0), (1, 1), (1, 2), (3, 0), (3, 1), (3, 2)):
            padding = paddings[first] + paddings[second]
            ladder = [line for i in range(1, RUNGS) for line in
                      (f"jump_if eq $k, {i}, target", "$x = rotl $x, 3")]
            start = ["var $k: i32, $x: i32", "$x = %seed"]
            step = ["$x = add $x, $k", "$k = add $k, 1"]

            def climb(x, k):
                turns = 3 * (min(k, RUNGS) - 1) % 32
                return wrap(x << turns | x >> (32 - turns), 32)

            def pad(x):
                return wrap(effects[second](effects[first](x)), 32)

            def forward(word, x):
                for k in range(1, RUNGS + 1):
                    x = climb(wrap(x + k - 1, 32), k)
                return pad(x)

            def backward(word, x):
                for k in range(1, RUNGS + 1):
                    x = climb(wrap(pad(x) + k - 1, 32), k)
                return x

            f.function(f"forward{first}{second}", {"seed": "i32"}, ["i32"], start + ["again:"] + step
                       + ladder + padding + ["ret $x", "target:", "jump again"])
            f.expect([[12345]], forward)
            f.function(f"backward{first}{second}", {"seed": "i32"}, ["i32"],
                       start + ["target:"] + padding + step + ladder + ["ret $x"])
            f.expect([[12345]], backward)


def large_switch():
    with File("04-branches/large_switch.kir", "A jump table of more than 4 KiB, between a wide "
              "constant and its use.") as f:
        cases = [i * i % 7 for i in range(1100)]
        wide = 0x123456789ABCDEF
        body = [f"%wide = xor %x, {wide:#x}", f"switch %i, [{listed(f'c{c}' for c in cases)}], other"]
        for c in sorted(set(cases)):
            body += [f"c{c}:", f"%r{c} = add %wide, {c}", f"ret %r{c}"]
        f.function("pick", {"i": "i32", "x": "i64"}, ["i64"], body + ["other:", "ret -1"])
        f.expect([[i, 1] for i in (0, 1, 2, 3, 1023, 1024, 1098, 1099, 1100, -1, 1 << 31)],
                 lambda word, i, x: (x ^ wide) + cases[i] if i < len(cases) else -1)


def numbered(count, t):
    return {f"p{i}": t for i in range(count)}


def passes_on(f, name, callee, t, order, values, tail=False):
    call = f"@{callee}({listed(f'%p{i}' for i in order)})"
    f.function(name, numbered(len(values), t), ["i64"],
               [f"tail_call {call}"] if tail else [f"%r = call {call}", "ret %r"], keel=tail)
    f.expect([values], lambda word, *args: digest(args[i] for i in order))


def digest_function(f, name, count, keel):
    body = ["var $sum: i64"]
    for i in range(count):
        body += ["$sum = mul $sum, 31", f"$sum = add $sum, %p{i}"]
    f.function(name, numbered(count, "i64"), ["i64"], body + ["ret $sum"], keel)


def long_orders(count):
    rotations = [[(i + turn) % count for i in range(count)] for turn in range(1, count)]
    return rotations + [list(reversed(range(count))), [i ^ 1 for i in range(count)], [count - 1] * count]


def argument_orders():
    with File("05-calls/argument_orders.kir", "A function passes its own arguments to C in every "
              "order, with repeats, so that the registers form every kind of cycle.") as f:
        f.add("", "import @host_ints4(i64, i64, i64, i64) -> i64",
              f"import @host_ints10({listed(['i64'] * 10)}) -> i64")
        for order in product(range(4), repeat=4):
            passes_on(f, "order" + "".join(map(str, order)), "host_ints4", "i64", order, [1, 2, 3, 4])
        for i, order in enumerate(long_orders(10)):
            passes_on(f, f"long{i}", "host_ints10", "i64", order, list(range(1, 11)))
    with File("06-floating-point/argument_orders.kir", "A function passes its own floats to C in "
              "every order, and with repeats.") as f:
        f.add("", "import @host_floats4(f64, f64, f64, f64) -> i64")
        for order in list(permutations(range(4))) + [(1, 0, 0, 1), (3, 3, 3, 3), (1, 2, 0, 0)]:
            passes_on(f, "order" + "".join(map(str, order)), "host_floats4", "f64", order,
                      [rounded(x, "f64") for x in (0.1, 2.2, -3.3, 4.4)])
    with File("05-calls/tail_argument_orders.kir", "A tail call puts its arguments, in any order, "
              "over those of its caller, which may have more of them or fewer.") as f:
        for count in (2, 16):
            digest_function(f, f"digest{count}", count, keel=True)
        values = list(range(1, 17))
        for i, order in enumerate(long_orders(16)):
            passes_on(f, f"same{i}", "digest16", "i64", order, values, tail=True)
        passes_on(f, "fewer", "digest2", "i64", (15, 0), values, tail=True)
        for count in (1, 7, 10, 15):
            order = [(5 * i + 1) % count for i in range(16)]
            passes_on(f, f"more_than{count}", "digest16", "i64", order, values[:count], tail=True)


def call_targets():
    for name, keel, tail in (("c", False, False), ("keel", True, False), ("tail", True, True)):
        with File(f"05-calls/target_register_{name}.kir", "An indirect call has its target in each "
                  "parameter's place in turn, for 0 to 10 arguments, which move over that place.") as f:
            for count in range(11):
                digest_function(f, f"digest{count}", count, keel)
                names = list(numbered(count, "i64"))
                call = (f"%target({listed('%' + p for p in reversed(names))}) as "
                        f"{'keel ' if keel else ''}({listed(['i64'] * count)}) -> i64")
                body = []
                for place in range(count + 1):
                    params = names[:place] + ["target"] + names[place:]
                    f.function(f"call{count}_{place}", {p: "ptr" if p == "target" else "i64" for p in params},
                               ["i64"], [f"tail_call {call}"] if tail else [f"%r = call {call}", "ret %r"], keel)
                    args = [f"@digest{count}" if p == "target" else str(int(p[1:]) + 1) for p in params]
                    body.append(f"%{place} = call @{f.name}({listed(args)})")
                f.function(f"with{count}", {}, ["i64"] * (count + 1),
                           body + ["ret " + listed(f"%{i}" for i in range(count + 1))])
                f.expect([[]], lambda word: [digest(range(count, 0, -1))] * (count + 1))


def rotation(f, t, count, step):
    """Every variable takes another's value, all at once, each time round."""
    names = [f"$v{i}" for i in range(count)]
    body = ["var $n: i32"] + [f"var {name}: {t}" for name in names]
    body += [f"{name} = {i + 1}" for i, name in enumerate(names)] + ["$n = %turns", "loop:"]
    sources = [step(i) for i in range(count)]
    body += [f"%old{i} = {name}" for i, name in enumerate(names)]
    body += [f"{name} = %old{source}" for name, source in zip(names, sources)]
    body += ["$n = sub $n, 1", "jump_if gt $n, 0, loop", "ret " + listed(names)]
    f.function(f"{t}_{count}_{sources[2]}", {"turns": "i32"}, [t] * count, body)

    def meaning(word, turns):
        values = list(range(1, count + 1))
        for _ in range(turns):
            values = [values[source] for source in sources]
        return [rounded(v, t) if t[0] == "f" else v for v in values]
    f.expect([[1], [5]], meaning)


def live_across(f, name, t, count, between):
    body = [f"%v{i} = add %a, {i}" for i in range(count)] + between + [f"var $sum: {t}"]
    for i in range(count):
        body += [f"%w{i} = mul %v{i}, {i + 1}", f"$sum = add $sum, %w{i}"]
    f.function(f"{t}_across_{name}", {"a": t, "n": "i32"}, [t], body + ["ret $sum"])
    f.add(f"expect @{f.name}(7, 3) -> {sum((7 + i) * (i + 1) for i in range(count))}")


def exit_with_a_late_value(f, t, count):
    """The last write before the branch is what a port would put in its delay slot."""
    bound = 0x12345678 if t == "i32" else 0x123456789ABCDEF0
    body = [f"var $late: {t}"] + [f"%v{i} = add %a, {i}" for i in range(count)]
    body += ["$late = xor %v0, 0x5555", f"jump_if ult %a, {bound:#x}, exit", "$late = add $late, %v1",
             "exit:"]
    body += [f"$late = add $late, %v{i}" for i in range(count)]
    f.function(f"{t}_with_{count}_live", {"a": t}, [t], body + ["ret $late"])
    f.expect([[bound - 1], [bound]], lambda word, a: (
        (a ^ 0x5555) + (a + 1) * (a >= bound) + sum(range(a, a + count))) % (1 << int(t[1:])))


def pressure():
    with File("08-pressure/exits.kir", "With every register live, a comparison with a wide constant "
              "leads to an exit that needs a value set just before. Both paths see that value.") as f:
        for t, count in product(("i32", "i64"), (4, 8, 12, 16, 20, 24, 28, 36)):
            exit_with_a_late_value(f, t, count)
    with File("08-pressure/rotations.kir", "Loops that rotate more variables than any machine has "
              "registers, in one long cycle and in cycles of three.") as f:
        for t in ("i32", "i64", "f64"):
            rotation(f, t, 3, lambda i: (i + 1) % 3)
            rotation(f, t, 36, lambda i: (i + 1) % 36)
            rotation(f, t, 72, lambda i: i - i % 3 + (i + 1) % 3)
    with File("08-pressure/live_values.kir", "More values than registers stay live across a call, a "
              "loop, and the operations that want particular registers.") as f:
        f.add("", "import @host_clobber()", "import @host_memory")
        for t in ("i64", "f64"):
            live_across(f, "a_call", t, 36, ["call @host_clobber()"])
            live_across(f, "a_loop", t, 36, ["var $i: i32", "loop:", "$i = add $i, 1",
                                             "jump_if lt $i, %n, loop"])
            live_across(f, "fixed_registers", t, 36, [
                "%q = udiv 100, %n", "%r = srem %q, %n", "%s = shl %q, %n", "%t = rotr %s, %r",
                "%u = u_to_f64 %t", "%near = nearest %u", "%whole = to_u64 %near",
                "%bits = popcnt %whole", "store8 [@host_memory + %n*8 + 1], %bits",
                "%back: i32 = load_u8 [@host_memory + 25]", "trap_if ne %back, 2, unreachable"])


def write():
    ladders()
    large_switch()
    argument_orders()
    call_targets()
    pressure()
