/* The module "spectest" in the binary format. Scripts check no output, so it prints nothing. */
#include "spectest.h"

/* Each section is its id, its size and its count, then the items. Octal escapes, unlike hex ones,
 * stop before a letter. */
/* clang-format off */
static const uint8_t bytes[] =
    "\0asm" "\1\0\0\0"
    /* Types: no parameters, i32, i64, f32, f64, (i32 f32) and (f64 f64), all without results. */
    "\x01\x1e\x07"
    "\x60\0\0" "\x60\1\x7f\0" "\x60\1\x7e\0" "\x60\1\x7d\0" "\x60\1\x7c\0"
    "\x60\2\x7f\x7d\0" "\x60\2\x7c\x7c\0"
    /* A function of each type. */
    "\x03\x08\x07" "\0\1\2\3\4\5\6"
    /* A table of 10 to 20 funcrefs, and a memory of 1 to 2 pages. */
    "\x04\x05\x01" "\x70\1\x0a\x14"
    "\x05\x04\x01" "\1\1\2"
    /* Constant globals: 666 as i32 and i64, and 666.6 as f32 and f64. */
    "\x06\x21\x04"
    "\x7f\0\x41\x9a\x05\x0b"
    "\x7e\0\x42\x9a\x05\x0b"
    "\x7d\0\x43\x66\xa6\x26\x44\x0b"
    "\x7c\0\x44\xcd\xcc\xcc\xcc\xcc\xd4\x84\x40\x0b"
    /* Exports: the name with its length, the kind, the index. */
    "\x07\x9e\x01\x0d"
    "\5print\0\0"
    "\11print_i32\0\1" "\11print_i64\0\2" "\11print_f32\0\3" "\11print_f64\0\4"
    "\15print_i32_f32\0\5" "\15print_f64_f64\0\6"
    "\5table\1\0" "\6memory\2\0"
    "\12global_i32\3\0" "\12global_i64\3\1" "\12global_f32\3\2" "\12global_f64\3\3"
    /* Empty bodies. */
    "\x0a\x16\x07"
    "\2\0\x0b" "\2\0\x0b" "\2\0\x0b" "\2\0\x0b" "\2\0\x0b" "\2\0\x0b" "\2\0\x0b";
/* clang-format on */

const wasm_bytes wasm_spectest = {bytes, sizeof bytes - 1};
