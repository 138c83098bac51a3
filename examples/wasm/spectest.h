/* The module "spectest", which the specification's scripts import from. */
#ifndef WASM_SPECTEST_H
#define WASM_SPECTEST_H

#include "reader.h"

extern const wasm_bytes wasm_spectest;

#endif
