/* Errors and their messages. */
#include <keel/error.h>

#include <criterion/criterion.h>

#include <string.h>

Test(error, places_go_before_the_cause)
{
    keel_error error;
    cr_assert_eq(keel_fail(&error, KEEL_LIMIT, "%d is too many", 9), KEEL_LIMIT);
    keel_error_locate(&error, "line %d", 3);
    cr_assert_eq(keel_error_locate(&error, "a.kir"), KEEL_LIMIT);
    cr_assert_str_eq(error.message, "a.kir: line 3: 9 is too many");
}

Test(error, null_is_accepted_and_still_means_failure)
{
    cr_assert_eq(keel_fail(NULL, KEEL_SYSTEM, "lost"), KEEL_SYSTEM);
    cr_assert_neq(keel_error_locate(NULL, "nowhere"), KEEL_OK);
}

Test(error, long_message_is_cut_off)
{
    keel_error error;
    keel_fail(&error, KEEL_INVALID, "%2000d", 1);
    keel_error_locate(&error, "%300s", "place");
    cr_assert_eq(strlen(error.message), KEEL_MESSAGE_SIZE - 1);
    cr_assert_eq(strncmp(error.message + 295, "place: ", 7), 0);
}

Test(error, message_can_quote_itself)
{
    keel_error error;
    keel_fail(&error, KEEL_INVALID, "inner");
    keel_fail(&error, KEEL_MALFORMED, "outer (%s)", error.message);
    cr_assert_str_eq(error.message, "outer (inner)");
}
