/* stb's image codecs: paints pictures, resizes them, and takes them through PNG and JPEG. */
#include "driver.h"

#include <string.h>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_NO_SIMD
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

enum {
    CHANNELS = 3,
    JPEG_QUALITY = 85
};

typedef struct picture {
    int width;
    int height;
    uint8_t *pixels;
} picture;

static size_t size_of(const picture *p)
{
    return (size_t)p->width * (size_t)p->height * CHANNELS;
}

static picture blank(int width, int height)
{
    picture p = {width, height, NULL};
    p.pixels = allocate(size_of(&p));
    return p;
}

/* Rings, a gradient and tiles, with a little grain: smooth areas, edges and noise. */
static picture paint(int width, int height, uint32_t *random)
{
    const picture p = blank(width, height);
    const int centre_x = (int)(next_random(random) % (uint32_t)width);
    const int centre_y = (int)(next_random(random) % (uint32_t)height);
    uint8_t *pixel = p.pixels;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const int dx = x - centre_x;
            const int dy = y - centre_y;
            *pixel++ = (uint8_t)((dx * dx + dy * dy) / 64);
            *pixel++ = (uint8_t)(240 * x / width + (int)(next_random(random) % 8));
            *pixel++ = (x / 16 + y / 16) % 2 ? 200 : 40;
        }
    }
    return p;
}

static picture resize(const picture *from, int width, int height)
{
    const picture to = blank(width, height);
    require(stbir_resize_uint8_srgb(from->pixels, from->width, from->height, 0, to.pixels, width,
                                    height, 0, CHANNELS, STBIR_ALPHA_CHANNEL_NONE, 0),
            "resize");
    return to;
}

static void append(void *file, void *data, int size)
{
    buffer *b = file;
    memcpy(buffer_reserve(b, (size_t)size), data, (size_t)size);
    b->size += (size_t)size;
}

/* Decodes the file, reports how far it is from the original, and empties it. */
static void read_back(const char *format, buffer *file, const picture *original)
{
    picture p = {0};
    p.pixels =
        stbi_load_from_memory(file->bytes, (int)file->size, &p.width, &p.height, NULL, CHANNELS);
    require(p.pixels && size_of(&p) == size_of(original), "decode");
    uint64_t error = 0;
    for (size_t i = 0; i < size_of(&p); i++)
        error += (uint64_t)abs(p.pixels[i] - original->pixels[i]);
    printf("%-4s %dx%d: %6zu bytes, file %08" PRIx32 ", pixels %08" PRIx32 ", mean error %.3f\n",
           format, p.width, p.height, file->size, checksum(0, file->bytes, file->size),
           checksum(0, p.pixels, size_of(&p)), (double)error / (double)size_of(&p));
    stbi_image_free(p.pixels);
    file->size = 0;
}

int main(int argc, char **argv)
{
    const int count = work_size(argc, argv, 24);
    uint32_t random = 1;
    buffer file = {0};
    for (int i = 0; i < count; i++) {
        const int scale = 1 + i % 6;
        const picture painted = paint(96 * scale, 64 * scale, &random);
        const picture p = resize(&painted, 77 * scale, 71 * scale);
        require(stbi_write_png_to_func(append, &file, p.width, p.height, CHANNELS, p.pixels, 0),
                "write PNG");
        read_back("PNG", &file, &p);
        require(stbi_write_jpg_to_func(append, &file, p.width, p.height, CHANNELS, p.pixels,
                                       JPEG_QUALITY),
                "write JPEG");
        read_back("JPEG", &file, &p);
        free(p.pixels);
        free(painted.pixels);
    }
    free(file.bytes);
    return 0;
}
