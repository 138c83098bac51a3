/* Blurs a picture and finds its edges on both Abacus machines, and reports their cycles:
 *
 *     vision [IN.pgm OUT.pgm]
 *
 * With no files it draws a picture of its own. Either way it checks each pixel against plain C.
 * IN is binary or plain, of any depth, and OUT has 8 bits. All around the picture is black.
 *
 * The picture is padded with black and cut into 8 by 8 blocks, one for each lane. Plane (x, y) has
 * that pixel of every block, so a neighbour is another plane, or past a block's edge another lane.
 */
#include <keel/bits.h>
#include <keel/file.h>
#include <keel/inspect.h>
#include <keel/invoke.h>
#include <keel/sim.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char kernel[] =
    "func @pixel keel (%in: ptr, %w: i32, %h: i32, %x: i32, %y: i32) -> par {\n"
    "    jump_if lt %x, 0, left\n"
    "    jump_if ge %x, %w, right\n"
    "    jump_if lt %y, 0, above\n"
    "    jump_if ge %y, %h, below\n"
    "    %row = mul %y, %w\n"
    "    %plane = add %row, %x\n"
    "    %offset = shl %plane, 7\n"
    "    %here: par = load [%in + %offset]\n"
    "    ret %here\n"
    "left:\n"
    "    %last_x = sub %w, 1\n"
    "    %l = call @pixel(%in, %w, %h, %last_x, %y)\n"
    "    %west = west %l\n"
    "    ret %west\n"
    "right:\n"
    "    %r = call @pixel(%in, %w, %h, 0, %y)\n"
    "    %east = east %r\n"
    "    ret %east\n"
    "above:\n"
    "    %last_y = sub %h, 1\n"
    "    %a = call @pixel(%in, %w, %h, %x, %last_y)\n"
    "    %north = north %a\n"
    "    ret %north\n"
    "below:\n"
    "    %b = call @pixel(%in, %w, %h, %x, 0)\n"
    "    %south = south %b\n"
    "    ret %south\n"
    "}\n"
    "; Three pixels of a row, weighted by 1 2 1 and by -1 0 1.\n"
    "func @row keel (%in: ptr, %w: i32, %h: i32, %x: i32, %y: i32) -> (par, par) {\n"
    "    %before = sub %x, 1\n"
    "    %after = add %x, 1\n"
    "    %a = call @pixel(%in, %w, %h, %before, %y)\n"
    "    %b = call @pixel(%in, %w, %h, %x, %y)\n"
    "    %c = call @pixel(%in, %w, %h, %after, %y)\n"
    "    %ends = add %a, %c\n"
    "    %middle = add %b, %b\n"
    "    %sum = add %ends, %middle\n"
    "    %slope = sub %c, %a\n"
    "    ret %sum, %slope\n"
    "}\n"
    "func @filter keel (%in: ptr, %w: i32, %h: i32, %x: i32, %y: i32, %blurs: i32) -> par {\n"
    "    %up = sub %y, 1\n"
    "    %down = add %y, 1\n"
    "    %sum0, %slope0 = call @row(%in, %w, %h, %x, %up)\n"
    "    %sum1, %slope1 = call @row(%in, %w, %h, %x, %y)\n"
    "    %sum2, %slope2 = call @row(%in, %w, %h, %x, %down)\n"
    "    jump_unless %blurs, edges\n"
    "    %outer = add %sum0, %sum2\n"
    "    %inner = add %sum1, %sum1\n"
    "    %total = add %outer, %inner\n"
    "    %mean = ushr %total, 4\n"
    "    ret %mean\n"
    "edges:\n"
    "    %ends = add %slope0, %slope2\n"
    "    %middle = add %slope1, %slope1\n"
    "    %gx = add %ends, %middle\n"
    "    %gy = sub %sum2, %sum0\n"
    "    %across = abs %gx\n"
    "    %along = abs %gy\n"
    "    %strength = add %across, %along\n"
    "    %edge = min %strength, 255\n"
    "    ret %edge\n"
    "}\n"
    "; For a blur, %out starts as a mask, which keeps the padding black.\n"
    "func @pass(%in: ptr, %out: ptr, %w: i32, %h: i32, %blurs: i32) {\n"
    "    var $x: i32, $y: i32, $to: ptr, $plane: par\n"
    "    $to = %out\n"
    "next:\n"
    "    $plane = call @filter(%in, %w, %h, $x, $y, %blurs)\n"
    "    jump_unless %blurs, keep\n"
    "    %inside: par = load [$to]\n"
    "    $plane = and $plane, %inside\n"
    "keep:\n"
    "    store [$to], $plane\n"
    "    $to = add $to, 128\n"
    "    $x = add $x, 1\n"
    "    jump_if lt $x, %w, next\n"
    "    $x = 0\n"
    "    $y = add $y, 1\n"
    "    jump_if lt $y, %h, next\n"
    "    ret\n"
    "}\n"
    "func @vision(%picture: ptr, %spare: ptr, %w: i32, %h: i32) {\n"
    "    call @pass(%picture, %spare, %w, %h, 1)\n"
    "    call @pass(%spare, %picture, %w, %h, 0)\n"
    "    ret\n"
    "}\n";

enum {
    MAX_SIDE = 4096
};

typedef struct picture {
    int width, height;
    uint8_t *pixels;
} picture;

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "vision: %s\n", message);
    exit(EXIT_FAILURE);
}

static picture new_picture(int width, int height)
{
    const picture p = {width, height, calloc((size_t)width, (size_t)height)};
    if (!p.pixels)
        fail("out of memory");
    return p;
}

static uint8_t *pixel(picture p, int x, int y)
{
    return &p.pixels[y * p.width + x];
}

static size_t area_of(picture p)
{
    return (size_t)p.width * (size_t)p.height;
}

static char *past_comment(char *at)
{
    return *at == '#' ? at + strcspn(at, "\r\n") : at;
}

static int read_number(char **at, const char *what, int least, int most)
{
    while (isspace((unsigned char)*(*at = past_comment(*at))))
        ++*at;
    const long number = isdigit((unsigned char)**at) ? strtol(*at, at, 10) : -1;
    if (number < least || number > most) {
        keel_error error;
        keel_fail(&error, KEEL_MALFORMED, "%s is missing, or not from %d to %d", what, least, most);
        fail(error.message);
    }
    return (int)number;
}

/* One space ends a binary PGM's header. So does CR LF, unless the pixels need the LF. */
static char *find_raster(char *at, const char *end, size_t size)
{
    at = past_comment(at);
    if (!isspace((unsigned char)*at) || (size_t)(end - at) <= size)
        fail("the picture is cut short");
    return at[0] == '\r' && at[1] == '\n' && (size_t)(end - at) > size + 1 ? at + 2 : at + 1;
}

static picture read_pgm(const char *path)
{
    keel_error error;
    size_t size = 0;
    char *bytes = (char *)keel_file_read(path, NULL, &size, &error);
    if (!bytes || bytes[0] != 'P' || (bytes[1] != '2' && bytes[1] != '5'))
        fail(bytes ? "the picture is not a PGM" : error.message);
    const bool is_plain = bytes[1] == '2';
    char *at = bytes + 2;
    const int width = read_number(&at, "the width", 1, MAX_SIDE);
    const picture p = new_picture(width, read_number(&at, "the height", 1, MAX_SIDE));
    const int white = read_number(&at, "the maximum", 1, UINT16_MAX);
    const uint32_t depth = white > UINT8_MAX ? 2 : 1;
    if (!is_plain)
        at = find_raster(at, bytes + size, area_of(p) * depth);
    for (size_t i = 0; i < area_of(p); i++) {
        const int grey = is_plain
                             ? read_number(&at, "a pixel", 0, white)
                             : (int)keel_read((uint8_t *)at + i * depth, depth, KEEL_BIG_ENDIAN);
        if (grey > white)
            fail("a pixel is above the maximum");
        p.pixels[i] = (uint8_t)((grey * UINT8_MAX + white / 2) / white);
    }
    keel_release(NULL, bytes);
    return p;
}

static void write_pgm(const char *path, picture p)
{
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "P5\n%d %d\n255\n", p.width, p.height) < 0 ||
        fwrite(p.pixels, area_of(p), 1, file) != 1 || fclose(file) != 0)
        fail("cannot write the result");
}

/* A disc on a textured slope. */
static picture draw(void)
{
    const picture p = new_picture(61, 45);
    for (int y = 0; y < p.height; y++)
        for (int x = 0; x < p.width; x++)
            *pixel(p, x, y) =
                (uint8_t)((x - 30) * (x - 30) + (y - 20) * (y - 20) < 200 ? 240 : x + x * y % 23);
    return p;
}

static picture filter_in_c(picture in, bool blurs)
{
    const picture out = new_picture(in.width, in.height);
    for (int i = 0; i < in.width * in.height; i++) {
        int sum = 0, gx = 0, gy = 0;
        for (int n = 0; n < 9; n++) {
            const int dx = n % 3 - 1, x = i % in.width + dx;
            const int dy = n / 3 - 1, y = i / in.width + dy;
            const int value =
                x >= 0 && x < in.width && y >= 0 && y < in.height ? *pixel(in, x, y) : 0;
            sum += value * (2 - abs(dx)) * (2 - abs(dy));
            gx += value * dx * (2 - abs(dy));
            gy += value * dy * (2 - abs(dx));
        }
        const int strength = abs(gx) + abs(gy);
        out.pixels[i] = (uint8_t)(blurs ? sum / 16 : strength < 255 ? strength : 255);
    }
    return out;
}

/* How many of the pixels on one side of a picture each lane has. */
static int share_of(int side)
{
    return (side + KEEL_PAR_SIDE - 1) / KEEL_PAR_SIDE;
}

/* Where the low byte of pixel `i` is among the planes. */
static size_t place_of(picture p, int i)
{
    const int w = share_of(p.width), x = i % p.width;
    const int h = share_of(p.height), y = i / p.width;
    const int offset = (y % h * w + x % w) * KEEL_PAR_BYTES + (y / h * KEEL_PAR_SIDE + x / w) * 2;
    return (size_t)offset;
}

/* Returns the cycles. */
static uint64_t run_on_abacus(keel_features features, picture in, picture out)
{
    const keel_target *target = keel_target_named("abacus");
    const keel_text_options options = {"kernel", {.target = target, .features = features}, true};
    const int count = in.width * in.height;
    const uint64_t w = (uint64_t)share_of(in.width), h = (uint64_t)share_of(in.height);
    const uint64_t size = w * h * KEEL_PAR_BYTES;
    keel_error error;
    keel_addr planes = 0;
    keel_text *text = keel_text_read(kernel, sizeof kernel - 1, &options, &error);
    keel_sim *sim = text ? keel_sim_new(&(keel_sim_options){.target = target}, &error) : NULL;
    keel_space *space = sim ? keel_sim_space(sim) : NULL;
    keel_heap *heap = space ? keel_heap_new(space, NULL, &error) : NULL;
    const keel_code *code = heap ? keel_heap_place(heap, text->object, NULL, 0, &error) : NULL;
    if (!code || space->map(space, 2 * size, KEEL_ACCESS_WRITE, &planes, &error) != KEEL_OK)
        fail(error.message);

    uint8_t *memory = space->view(space, planes, 2 * size);
    for (int i = 0; i < count; i++) {
        memory[place_of(in, i)] = in.pixels[i];
        memory[size + place_of(in, i)] = UINT8_MAX;
    }
    const uint64_t args[] = {planes, planes + size, w, h};
    keel_invocation call = {.function = keel_code_find(code, "vision"), .args = args};
    if (keel_invoke(heap, &call, &error) != KEEL_OK)
        fail(error.message);
    for (int i = 0; i < count; i++)
        out.pixels[i] = memory[place_of(in, i)];

    const uint64_t cycles = keel_sim_count(sim).cycles;
    keel_heap_free(heap);
    keel_sim_free(sim);
    keel_text_free(text);
    return cycles;
}

int main(int argc, char **argv)
{
    if (argc != 1 && argc != 3)
        fail("usage: vision [IN.pgm OUT.pgm]");
    const picture in = argc == 3 ? read_pgm(argv[1]) : draw();
    const picture blurred = filter_in_c(in, true);
    const picture expected = filter_in_c(blurred, false);
    const picture out = new_picture(in.width, in.height);
    uint64_t cycles[2]; /* by the machine's one feature, pmar-arithmetic */
    for (keel_features features = 0; features < KEEL_COUNT(cycles); features++) {
        cycles[features] = run_on_abacus(features, in, out);
        if (memcmp(out.pixels, expected.pixels, area_of(in)) != 0)
            fail("the result differs from plain C's");
    }
    if (argc == 3)
        write_pgm(argv[2], out);
    printf("%d x %d pixels, all as plain C has them\n", in.width, in.height);
    printf("with PMAR arithmetic: %" PRIu64 " cycles\n", cycles[1]);
    printf("without it:           %" PRIu64 " cycles, %.1f%% more\n", cycles[0],
           100.0 * (double)(cycles[0] - cycles[1]) / (double)cycles[1]);
    free(in.pixels);
    free(blurred.pixels);
    free(expected.pixels);
    free(out.pixels);
    return EXIT_SUCCESS;
}
