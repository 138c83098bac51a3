"""Writes .kir files."""
import pathlib
import textwrap

from meaning import FRACTION, WIDTH, Trap, default_nan, infinity, is_nan, number, sign_bit, signed

KIT = pathlib.Path(__file__).resolve().parent.parent


def literal(bits, t, word=64):
    if isinstance(bits, str):
        return bits
    if t not in FRACTION:
        value = signed(bits, WIDTH.get(t, word))
        return str(value) if abs(value) < 100000 else hex(value)
    sign, size = "-" if bits & sign_bit(t) else "", bits & ~sign_bit(t)
    if is_nan(bits, t):
        return sign + ("nan" if size == default_nan(t) else f"nan({size - infinity(t):#x})")
    x = number(size, t)
    if size == infinity(t) or (x < 1e6 and (x * 64).is_integer()):
        return sign + repr(x)
    digits, exponent = x.hex().split("p")
    return f"{sign}{digits.rstrip('0').rstrip('.')}p{int(exponent)}"


def is_signalling(bits, t):
    """Only Keel's convention is sure to return one: C's may use a register that makes it quiet."""
    return t in FRACTION and not isinstance(bits, str) and is_nan(bits, t) and ~bits & default_nan(t) != 0


def listed(items):
    return ", ".join(items)


def results_text(items):
    if len(items) > 1:
        return f" -> ({listed(items)})"
    return f" -> {items[0]}" if items else ""


def wrapped(line):
    """A line may go on after a comma that is in brackets."""
    breakable = line.replace(": ", ":\0").replace(" -> ", "\0->\0")
    indent = " " * (len(line) - len(line.lstrip()) + 8)
    opened = min((line.find(c) for c in "([" if c in line), default=-1)
    if len(line) <= 100 or opened < 0 or line.lstrip().startswith(";"):
        return line
    breakable = breakable[:opened].replace(" ", "\0") + breakable[opened:].replace(", ", ",\1")
    breakable = breakable.replace(" ", "\0").replace("\1", " ")
    lines = textwrap.wrap(breakable, 100, subsequent_indent=indent, break_long_words=False,
                          break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


class File:
    def __init__(self, path, about):
        self.path = KIT / path
        self.lines = ["; " + line for line in textwrap.wrap(about, 98)]
        self.lines.append("; Written by generator/generate.py: change that, not this.")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text("\n".join(map(wrapped, self.lines)) + "\n")

    def add(self, *lines):
        self.lines += lines

    def function(self, name, params, results, body, keel=False):
        """`params` maps names to types. Several results need Keel's convention."""
        convention = " keel " if keel or len(results) > 1 else ""
        named = listed(f"%{param}: {t}" for param, t in params.items())
        self.header = len(self.lines) + 1
        self.add("", f"func @{name}{convention}({named}){results_text(results)} {{")
        self.add(*(line if line.endswith(":") else "    " + line for line in body), "}")
        self.name, self.params, self.results = name, list(params.values()), results

    def outcome(self, args, compute, word):
        try:
            values = compute(word, *(arg % (1 << WIDTH.get(t, word)) for arg, t in zip(args, self.params)))
        except Trap as trap:
            return f" traps {trap}"
        values = values if isinstance(values, list) else [values]
        if any(map(is_signalling, values, self.results)):
            self.lines[self.header] = self.lines[self.header].replace(f"@{self.name}(", f"@{self.name} keel (")
        return results_text([literal(value, t, word) for value, t in zip(values, self.results)])

    def expect(self, cases, compute, traps=False):
        """Expects `compute(word, *args)` of the last function, for the cases that trap or else for
        those that do not. One that depends on the word's width is left out."""
        for args in cases:
            outcome = self.outcome(args, compute, 64)
            if outcome == self.outcome(args, compute, 32) and outcome.startswith(" traps") == traps:
                self.add(f"expect @{self.name}({listed(map(literal, args, self.params))}){outcome}")
