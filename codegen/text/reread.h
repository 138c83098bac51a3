/* Reading one text after another with the same compiler. */
#ifndef KEEL_TEXT_REREAD_H
#define KEEL_TEXT_REREAD_H

#include <keel/text.h>

/* As keel_text_read, but it uses up `old`, which is NULL or was read with the same options. */
keel_text *keel_text_reread(keel_text *old, const char *bytes, size_t size,
                            const keel_text_options *options, keel_error *error);

#endif
