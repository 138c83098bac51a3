/* A compiler that only shows its functions to `inspect`, for those who want the IR and no object.
 */
#ifndef KEEL_COMPILE_INSPECTION_H
#define KEEL_COMPILE_INSPECTION_H

#include <keel/compiler.h>

/* From here on it verifies each function, and makes no code. Do not finish it. */
void keel_only_inspect(keel_compiler *compiler);

/* Whether it could be finished. If not, the compiler's error says why. */
bool keel_compiler_is_whole(keel_compiler *compiler);

#endif
