/* The words that the reader and the printer must agree on, beyond those of keel/op.h. */
#ifndef KEEL_TEXT_SYNTAX_H
#define KEEL_TEXT_SYNTAX_H

/* Word n is bit n of keel_mem_flags. */
static const char *const keel_mem_flag_words[] = {"may_trap", "unaligned", "little", "big"};

/* Pin n is this, followed by n. */
#define KEEL_PIN_PREFIX "$pin"

#endif
