/* Duktape: runs the JavaScript on standard input, which finds the globals `work` and `print`. */
#include "driver.h"

#include <duktape.h>

static duk_ret_t print(duk_context *js)
{
    puts(duk_to_string(js, 0));
    return 0;
}

static void fatal(void *user, const char *message)
{
    (void)user;
    require(false, message);
}

int main(int argc, char **argv)
{
    const int work = work_size(argc, argv, 160);
    const buffer script = read_input();
    duk_context *js = duk_create_heap(NULL, NULL, NULL, NULL, fatal);
    require(js != NULL, "create a heap");
    duk_push_c_function(js, print, 1);
    duk_put_global_string(js, "print");
    duk_push_int(js, work);
    duk_put_global_string(js, "work");
    duk_eval_string_noresult(js, (const char *)script.bytes);
    duk_destroy_heap(js);
    free(script.bytes);
    return 0;
}
