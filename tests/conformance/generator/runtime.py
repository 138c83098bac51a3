"""The cases for atomics, and those for throws, guards and roots that need very many values."""
import operator

from kir import File, listed
from meaning import WIDTH, digest, wrap

CHANGES = {"swap": lambda old, new: new, "add": operator.add, "and": operator.and_,
           "or": operator.or_, "xor": operator.xor}
COLLECT = "call_out @host_anchor, @host_collect()"
COLLECTOR = ["", "import @host_anchor", "import @host_new(i64, ref) -> ref",
             "import @host_collect() -> i32"]


def new(contents, link=0):
    return f"call_out @host_anchor, @host_new({contents}, {link})"


def folded(names):
    """Returns the digest of the i64s."""
    body = ["var $digest: i64"]
    for name in names:
        body += ["$digest = mul $digest, 31", f"$digest = add $digest, {name}"]
    return body + ["ret $digest"]


def contents_of(refs):
    return [f"%in{i}: i64 = load [{ref}]" for i, ref in enumerate(refs)] + folded(
        f"%in{i}" for i in range(len(refs)))


# ---- Atomics ----

def between_neighbours(t, *change):
    """Gives what the change returns, the word after it, and whether the bytes around are intact."""
    return ["store [@host_memory], -1:i64", "store [@host_memory + 16], -1:i64",
            "store [@host_memory + 8], %old", *change, f"%now: {t} = load [@host_memory + 8]",
            "%below: i64 = load [@host_memory]", "%above: i64 = load [@host_memory + 16]",
            "%both = and %below, %above", "ret %was, %now, %both"]


def changes(f, t):
    words = [(0, 1), (-1, 1), (0x1234, -0x56), (-2, -2)]
    words += [(0x7FFFFFFF, 1), (-0x80000000, 0x0F0F0F0F)] if t == "i32" else []
    for name, compute in CHANGES.items():
        if t == "ref" and name != "swap":
            continue
        f.function(f"{name}_{t}", {"old": t, "x": t}, [t, t, "i64"],
                   between_neighbours(t, f"%was = atomic_{name} [@host_memory + 8], %x"))
        f.expect(words, lambda word, old, x: [old, wrap(compute(old, x), WIDTH.get(t, word)), -1])
    f.function(f"compare_swap_{t}", {"old": t, "expected": t, "x": t}, [t, t, "i64"],
               between_neighbours(t, "%was = compare_swap [@host_memory + 8], %expected, %x"))
    f.expect([[old, expected, x] for old, x in words for expected in (old, x, old ^ 0x10000)],
             lambda word, old, expected, x: [old, x if old == expected else old, -1])


def change_under_pressure(f, name, change, result):
    """Each turn needs a wide constant, so that at some turn a pool is due."""
    count = 28
    body = ["var $sum: i32"] + [f"%v{i} = add %a, {i}" for i in range(count)]
    body += ["%p = @host_memory", "store [%p + 4092], %a"]
    for i in range(count):
        body += [f"%k{i} = xor %v{i}, {0x12345678 + 0x1010101 * i:#x}",
                 f"%w{i} = {change.format(i=i)}", f"$sum = add $sum, %w{i}"]
    body += [f"$sum = xor $sum, %v{i}" for i in range(count)]
    f.function(f"{name}_under_pressure", {"a": "i32"}, ["i32"], body + ["ret $sum"])

    def meaning(word, a):
        held, total = a, 0
        for i in range(count):
            total, held = total + held, result(held, a + i, (a + i) ^ 0x12345678 + 0x1010101 * i)
        for i in range(count):
            total ^= a + i
        return wrap(total, 32)
    f.expect([[1000]], meaning)


def swap_in_a_small_function(f):
    """As C's, it starts with the fewest registers."""
    f.function("small_swap", {"p": "ptr", "a": "i32", "b": "i32"}, ["i32"],
               ["%was = compare_swap [%p], %a, %b", "ret %was"], keel=False)
    f.function("through_small_swap", {"a": "i32"}, ["i32", "i32"],
               ["store [@host_memory], 5:i32", "%was = call @small_swap(@host_memory, %a, 9)",
                "%now: i32 = load [@host_memory]", "ret %was, %now"])
    f.expect([[5], [6]], lambda word, a: [5, 9 if a == 5 else 5])


def atomics():
    with File("optional/compare_swap.kir", "Each atomic change of each type, and the same with "
              "every register in use. A target may lack the features for these.") as f:
        f.add("", "import @host_memory")
        for t in ("i32", "ptr", "ref"):
            changes(f, t)
        change_under_pressure(f, "compare_swap", "compare_swap [%p + 4092], %v{i}, %k{i}",
                              lambda held, v, k: k if held == v else held)
        for name in ("add", "or"):
            change_under_pressure(f, name, f"atomic_{name} [%p + 4092], %k{{i}}",
                                  lambda held, v, k: CHANGES[name](held, k))
        swap_in_a_small_function(f)
    with File("10-atomics/orders.kir", "Atomic loads and stores of each type, in each order.") as f:
        f.add("", "import @host_memory")
        for t in ("i32", "ptr", "ref"):
            for load, store in (("relaxed",) * 2, ("acquire", "release"), ("seq_cst",) * 2):
                f.function(f"{load}_{t}", {"old": t, "x": t}, [t, t, "i64"], between_neighbours(
                    t, f"%was: {t} = atomic_load [@host_memory + 8] {load}",
                    f"atomic_store [@host_memory + 8], %x {store}"))
                f.expect([[-2, 5], [7, -0x100]], lambda word, old, x: [old, x, -1])


# ---- Exits ----

def exits():
    with File("11-exits/pressure.kir", "More values than registers outlive a throw, whose frames "
              "have used every register, and reach a guard's handler.") as f:
        f.add("", "import @host_clobber()")
        count = 36
        for t in ("i64", "f64"):
            body = [f"%v{i} = sub %a, {i}" for i in range(count)]
            body += ["call @host_clobber()", f"var $sum: {t}"]
            body += [f"$sum = add $sum, %v{i}" for i in range(count)]
            f.function(f"spoil_{t}", {"a": t, "catcher": "ptr"}, [], body + [
                "jump_if eq $sum, 0, never", "throw %catcher, 9", "never:", "ret"], keel=True)
            for keel in (False, True):
                body = ["slot &catcher: 48 align 8", f"var $sum: {t}"]
                body += [f"%v{i} = add %a, {i}" for i in range(count)]
                body += [f"call_catching &catcher, @spoil_{t}(-1, &catcher), caught", "ret 0", "caught:"]
                for i in range(count):
                    body += [f"%w{i} = mul %v{i}, {i + 1}", f"$sum = add $sum, %w{i}"]
                name = f"{'keel' if keel else 'c'}_catches_{t}"
                f.function(name, {"a": t}, [t], body + ["ret $sum"], keel)
                # The caller's values are in the registers that its callee must preserve.
                body = [f"%v{i} = add %a, {i}" for i in range(12)] + [f"var $sum: {t}"]
                body += [f"$sum = call @{name}(%a)"] + [f"$sum = add $sum, %v{i}" for i in range(12)]
                f.function(f"around_{name}", {"a": t}, [t], body + ["ret $sum"], keel)
                total = sum((7 + i) * (i + 1) for i in range(count)) + sum(range(7, 19))
                f.add(f"expect @{f.name}(7) -> {total}")

        f.function("exit", {"context": "ptr", "id": "i32", "values": "ptr"}, ["i64"], contents_of(
            [f"%values + {8 * i}" for i in range(count)]))
        body = [f"%v{i} = add %a, {i}" for i in range(count)]
        body += [f"guard %a, [{listed(f'%v{i}' for i in reversed(range(count)))}], call @exit(0, 1)"]
        f.function("guarded", {"a": "i64"}, ["i64"], body + folded(f"%v{i}" for i in range(count)))
        f.expect([[0], [5]], lambda word, a: digest(range(a, a + count) if a else reversed(range(count))))


# ---- Roots ----

def many_refs(f, count):
    numbers = range(1, count + 1)
    values = [f"%r{i}" for i in numbers]
    made = [f"{ref} = {new(i)}" for ref, i in zip(values, numbers)]
    f.function(f"values{count}", {}, ["i64"], made + [COLLECT] + contents_of(values))
    f.expect([[]], lambda word: digest(numbers))

    # Each variable takes the next one's ref, and the last gets a new object.
    names = [f"$r{i}" for i in numbers]
    body = ["var $n: i64"] + [f"var {name}: ref" for name in names]
    body += [f"{name} = {new(i)}" for name, i in zip(names, numbers)] + ["loop:"]
    body += [f"{name} = {later}" for name, later in zip(names, names[1:])]
    body += [f"{names[-1]} = {new('$n')}", "$n = add $n, 1", "jump_if lt $n, 3, loop", COLLECT]
    f.function(f"variables{count}", {}, ["i64"], body + contents_of(names))
    f.expect([[]], lambda word: digest(list(numbers)[3:] + [0, 1, 2]))

    # At the first collection, none of the later values has been made.
    body = ["slot &catcher: 48 align 8", "call @host_clobber()", COLLECT] + made
    body += ["%x, %y = call_catching &catcher, @throw_and_spoil(&catcher), caught",
             "jump_if %x, other", "ret 0", "other:", "%z: i64 = load [%y]", "ret %z", "caught:", COLLECT]
    f.function(f"caught{count}", {}, ["i64"], body + contents_of(values), keel=True)
    f.add("", f"func @on_a_dirty_stack{count}() -> i64 {{", "    call @dirty()",
          f"    %r = call @caught{count}()", "    ret %r", "}")
    f.name = f"on_a_dirty_stack{count}"
    f.expect([[]], lambda word: digest(numbers))


def refs_among_words(f, count):
    """Refs and other words are spilled in turn. Every other ref then gives its slot to a later one."""
    first, kept = range(1, count + 1), range(2, count + 1, 2)
    later = range(count + 1, 2 * count)
    body = []
    for i in first:
        body += [f"%r{i} = {new(i)}", f"%a{i} = bitcast %r{i}"]
    body += [f"store [%r{i}], 0:i64" for i in first if i not in kept]
    body += [f"%r{i} = {new(i)}" for i in later] + [f"%left = {COLLECT}"]
    body += [f"trap_if ne %left, {len(kept) + len(later)}, 16"]
    body += [f"trap_if eq %a{i}, 0, 16" for i in first]
    f.function(f"among_words{count}", {}, ["i64"],
               body + contents_of([f"%r{i}" for i in [*kept, *later]]))
    f.expect([[]], lambda word: digest([*kept, *later]))


def arguments(f, count):
    params = {f"p{i}": "ref" for i in range(count)}
    names = [f"%{p}" for p in params]
    f.function(f"take{count}", params, ["i64"], [COLLECT] + contents_of(names), keel=True)
    f.function(f"turn{count}", params, ["i64"],
               [COLLECT, f"tail_call @take{count}({listed(reversed(names))})"], keel=True)
    f.function(f"grow{count}", {"a": "ref", "b": "ref"}, ["i64"],
               [COLLECT, f"tail_call @turn{count}({listed(['%a', '%b'] * (count // 2))})"], keel=True)
    f.function(f"give{count}", params, ["ref"] * count, [COLLECT, "ret " + listed(names)])
    results = [f"%q{i}" for i in range(count)]
    body = [f"{name} = {new(i + 1)}" for i, name in enumerate(names)]
    body += [f"%turned = call @turn{count}({listed(names)})", f"%grown = call @grow{count}(%p0, %p1)",
             f"{listed(results)} = call @give{count}({listed(names)})", COLLECT]
    body += [f"%in{i}: i64 = load [{ref}]" for i, ref in enumerate(results + names)]
    f.function(f"pass{count}", {}, ["i64"], body + folded(
        ["%turned", "%grown"] + [f"%in{i}" for i in range(2 * count)]))
    numbers = list(range(1, count + 1))
    f.expect([[]], lambda word: digest(
        [digest(reversed(numbers)), digest([2, 1] * (count // 2))] + numbers * 2))


def roots():
    with File("13-roots/pressure.kir", "More refs than there are registers, and than a word has "
              "bits, outlive collections and a throw.") as f:
        f.add(*COLLECTOR, "import @host_clobber()")
        stale = [f"%stale = {new(1)}", "%address = bitcast %stale", COLLECT]
        f.function("throw_and_spoil", {"catcher": "ptr"}, ["ref", "ref"],
                   stale + ["throw %catcher, %address"])
        f.function("dirty", {}, [], ["slot &s: 2048 align 8", "var $i: i32"] + stale + [
            "fill:", "store [&s + $i*4], %address unaligned", "$i = add $i, 2",
            "jump_if lt $i, 512, fill", "ret"])
        for count in (20, 70):
            many_refs(f, count)
        refs_among_words(f, 40)
    with File("13-roots/arguments.kir", "Refs that are arguments and results, in registers and on "
              "the stack, move while calls and tail calls are under way.") as f:
        f.add(*COLLECTOR)
        for count in (2, 14):
            arguments(f, count)


def write():
    atomics()
    exits()
    roots()
