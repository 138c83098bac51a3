/* Types and signatures as text. */
#include <keel/type.h>

#include <criterion/criterion.h>

#include <string.h>

Test(type, names_lead_back_to_their_types)
{
    for (int type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        cr_assert_eq(keel_type_named(keel_type_name((keel_type)type), 3), type);
    cr_assert_eq(keel_type_named("i32", 2), KEEL_VOID);
    cr_assert_eq(keel_type_named("i16", 3), KEEL_VOID);
}

Test(signature, every_spelling_has_one_canonical_text)
{
    static const char *const cases[][2] = {
        {"()", "()"},
        {" ( ) -> ( ) ", "()"},
        {"(i32,ptr)->i64", "(i32, ptr) -> i64"},
        {"c (ref) -> (f32)", "(ref) -> f32"},
        {"keel(f64)->(f64,i32)", "keel (f64) -> (f64, i32)"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        keel_type types[16];
        keel_signature signature;
        char text[64];
        size_t capacity = strlen(cases[i][0]) / 3;
        cr_assert_eq(keel_signature_read(cases[i][0], types, capacity, &signature, NULL), KEEL_OK);
        cr_assert_eq(keel_signature_write(&signature, text, sizeof text), strlen(cases[i][1]));
        cr_assert_str_eq(text, cases[i][1]);
    }
}

Test(signature, bad_text_names_the_column_and_the_cause)
{
    static const struct {
        const char *text;
        keel_status status;
        const char *cause;
    } cases[] = {
        {"", KEEL_MALFORMED, "column 1: expected '('"},
        {"fast ()", KEEL_MALFORMED, "column 1: expected '('"},
        {"(i32", KEEL_MALFORMED, "column 5: expected ',' or ')'"},
        {"(i32,)", KEEL_MALFORMED, "column 6: expected a type"},
        {"(i320)", KEEL_MALFORMED, "column 2: expected a type"},
        {"() -> void", KEEL_MALFORMED, "column 7: expected a type"},
        {"() i32", KEEL_MALFORMED, "column 4: expected the end"},
        {"() -> (i32, i32)", KEEL_INVALID, "one result at most"},
        {"(i32, i32, i32)", KEEL_LIMIT, "column 12: too many types"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        keel_type types[2];
        keel_signature signature;
        keel_error error;
        cr_assert_eq(keel_signature_read(cases[i].text, types, 2, &signature, &error),
                     cases[i].status, "%s", cases[i].text);
        cr_assert(strstr(error.message, cases[i].cause), "%s", error.message);
    }
}

Test(signature, arity_stops_exactly_at_its_limit)
{
    static keel_type types[KEEL_MAX_ARITY + 1];
    static char text[5 * KEEL_COUNT(types) + 1];
    for (uint32_t count = KEEL_MAX_ARITY; count <= KEEL_MAX_ARITY + 1; count++) {
        memset(types, KEEL_F64, sizeof types);
        keel_signature signature = {.params = types, .param_count = count};
        keel_signature_write(&signature, text, sizeof text);
        cr_assert_eq(keel_signature_read(text, types, KEEL_COUNT(types), &signature, NULL),
                     count == KEEL_MAX_ARITY ? KEEL_OK : KEEL_LIMIT);
    }
}

Test(signature, short_buffer_is_filled_as_by_snprintf)
{
    const keel_signature signature = {.params = (keel_type[]){KEEL_I32}, .param_count = 1};
    char text[4];
    cr_assert_eq(keel_signature_write(&signature, NULL, 0), 5);
    cr_assert_eq(keel_signature_write(&signature, text, sizeof text), 5);
    cr_assert_str_eq(text, "(i3");
}
