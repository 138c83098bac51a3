/* Stands in for the header that WASI's C library lacks. It serves a program that never jumps. */
#ifndef PROGRAMS_WASI_SETJMP_H
#define PROGRAMS_WASI_SETJMP_H

typedef int jmp_buf[1];

#define setjmp(buffer) ((void)(buffer), 0)
#define longjmp(buffer, value) __builtin_trap()

#endif
