/* stb_truetype: kerns, rasterises and makes distance fields from the font on standard input. */
#include "driver.h"

#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

enum {
    GLYPHS_PER_ROUND = 96,
    GLYPHS_PER_FIELD = 48 /* a distance field costs as much as dozens of bitmaps */
};

/* Continues `sum` over a bitmap, which it frees. A blank glyph has none. */
static uint32_t absorb(uint32_t sum, uint8_t *bitmap, int width, int height)
{
    if (bitmap)
        sum = checksum(sum, bitmap, (size_t)width * (size_t)height);
    stbtt_FreeBitmap(bitmap, NULL);
    return sum;
}

static void render(const stbtt_fontinfo *font, int first, int pixels)
{
    const float scale = stbtt_ScaleForPixelHeight(font, (float)pixels);
    uint32_t bitmaps = 0;
    uint32_t fields = 0;
    int pen = 0;
    for (int codepoint = first; codepoint < first + GLYPHS_PER_ROUND; codepoint++) {
        int width = 0;
        int height = 0;
        const float shift = (float)(pen % 16) / 16;
        uint8_t *bitmap = stbtt_GetCodepointBitmapSubpixel(font, scale, scale, shift, 0, codepoint,
                                                           &width, &height, NULL, NULL);
        bitmaps = absorb(bitmaps, bitmap, width, height);
        if (codepoint % GLYPHS_PER_FIELD == 0) {
            bitmap = stbtt_GetCodepointSDF(font, scale / 2, codepoint, 2, 128, 32, &width, &height,
                                           NULL, NULL);
            fields = absorb(fields, bitmap, width, height);
        }
        int advance = 0;
        stbtt_GetCodepointHMetrics(font, codepoint, &advance, NULL);
        pen += advance + stbtt_GetCodepointKernAdvance(font, codepoint, codepoint + 1);
    }
    printf("from U+%04X at %d px: advance %d, bitmaps %08" PRIx32 ", fields %08" PRIx32 "\n",
           (unsigned)first, pixels, pen, bitmaps, fields);
}

int main(int argc, char **argv)
{
    const int rounds = work_size(argc, argv, 400);
    const buffer input = read_input();
    stbtt_fontinfo font;
    require(stbtt_InitFont(&font, input.bytes, 0), "read the font");
    /* Latin, Greek and Cyrillic, in turn. */
    for (int round = 0; round < rounds; round++)
        render(&font, ' ' + round % 13 * GLYPHS_PER_ROUND, 24 + round % 64);
    free(input.bytes);
    return 0;
}
