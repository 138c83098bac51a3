#!/usr/bin/env python3
"""Draws the chart of docs/performance.md: keel-bench --tsv | chart.py > docs/performance.svg"""
import csv
import math
import sys
from html import escape

GROUPS = {
    "Compiling": {
        "wasm/opt-compile-geomean": "opt, real programs",
        "wasm/compile-geomean": "fast, real programs",
        "ir/fast-compile": "fast, random functions",
        "ir/opt-compile": "opt, random functions",
        "emit/periodic": "assembler, periodic",
        "emit/random": "assembler, random",
    },
    "Running the code": {
        "wasm/opt-run-geomean": "opt, real programs",
        "wasm/run-geomean": "fast, real programs",
        "scheme/geomean": "the example Scheme",
    },
    "Switching": {
        "ctx/pingpong": "raw switch",
        "ctx/deep-lean": "lean switch, four calls deep",
        "ctx/fiber": "fiber",
        "ctx/fiber-create": "making a fiber",
    },
    "Images of 100 MB": {
        "image/load-verified": "load, verified",
        "image/load-relocated": "load, relocated",
        "image/start-trusted": "start of a process",
        "image/save": "save",
    },
}
WIDTH, ROW, LEVEL, PER_DOUBLING = 900, 22, 300, 80
TICKS = (0.5, 1, 2, 4, 8, 16)


def x_of(ratio):
    return round(LEVEL + PER_DOUBLING * math.log2(ratio), 1)


def text(x, y, words, style=""):
    return f'<text x="{x}" y="{y}" {style}>{escape(words, quote=False)}</text>'


def bar(y, label, ratio, peer):
    left, right = sorted((LEVEL, x_of(ratio)))
    colour = "#2b6cb0" if ratio >= 1 else "#c05621"
    return [
        text(24, y, label),
        f'<rect x="{left}" y="{y - 12}" width="{right - left:.1f}" height="15" fill="{colour}"/>',
        text(right + 6, y, f"{ratio:.1f} \u00d7 {peer}"),
    ]


def draw(results):
    rows, y = [], 58
    for group, cases in GROUPS.items():
        rows.append(text(12, y, group, 'font-weight="bold"'))
        for case, label in cases.items():
            if case not in results:
                sys.exit(f"chart.py: the input has no line for {case}")
            y += ROW
            rows += bar(y, label, *results[case])
        y += ROW + 8

    axis = [text(LEVEL, 18, "Times faster than the peer", 'font-weight="bold"')]
    for tick in TICKS:
        x, colour = x_of(tick), "#444" if tick == 1 else "#e2e2e2"
        axis.append(f'<path d="M{x} 44V{y - ROW}" stroke="{colour}"/>')
        axis.append(text(x, 38, str(tick), 'text-anchor="middle"'))
    return [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y - 12}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        *axis,
        *rows,
        "</svg>",
    ]


lines = csv.reader(sys.stdin, delimiter="\t")
print(*draw({case: (float(peer) / float(keel), name) for case, keel, peer, _, name in lines}), sep="\n")
