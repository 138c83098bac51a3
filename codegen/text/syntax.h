/* The words that the reader and the printer must agree on, beyond those of keel/op.h. */
#ifndef KEEL_TEXT_SYNTAX_H
#define KEEL_TEXT_SYNTAX_H

/* Word n is bit n of keel_mem_flags. */
static const char *const keel_mem_flag_words[] = {"may_trap", "unaligned", "little", "big",
                                                  "volatile"};

/* By keel_barrier, keel_site_use and keel_patching. */
static const char *const keel_barrier_words[] = {"acquire", "release", "seq_cst", "c_store"};
static const char *const keel_site_use_words[] = {"word", "ref", "code"};
static const char *const keel_patching_words[] = {"live", "stopped"};

/* By keel_subprim_form, from the first that is one. */
static const char *const keel_subprim_words[] = {"by_register", "by_link", "by_stub"};

/* Pin n is this, followed by n. */
#define KEEL_PIN_PREFIX "$pin"

#endif
