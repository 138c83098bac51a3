#!/usr/bin/env python3
"""Writes the kit's regular cases again. They are committed, so running the kit needs no Python."""
import sys

sys.dont_write_bytecode = True

import control
import memory
import operations
import overflow
import runtime

operations.write()
memory.write()
control.write()
overflow.write()
runtime.write()
