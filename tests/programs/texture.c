/* stb's noise and DXT compressor: makes terrain textures, and compresses them as for a GPU. */
#include "driver.h"

#include <string.h>

#define STB_DXT_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_dxt.h>
#include <stb/stb_perlin.h>

enum {
    SIDE = 48,
    BLOCK_SIDE = 4,
    CHANNELS = 4,
    COMPRESSED_BYTES = 16
};

static uint8_t to_byte(float level)
{
    if (level <= 0)
        return 0;
    return level >= 1 ? UINT8_MAX : (uint8_t)(level * UINT8_MAX);
}

static void shade(uint8_t *texel, int column, int row, int layer)
{
    const float x = (float)column / 19;
    const float y = (float)row / 19;
    const float z = (float)layer / 7;
    texel[0] = to_byte(stb_perlin_ridge_noise3(x, y, z, 2, 0.5F, 1, 2));
    texel[1] = to_byte(stb_perlin_fbm_noise3(x, y, z, 2, 0.5F, 2) + 0.5F);
    texel[2] = to_byte(stb_perlin_turbulence_noise3(x, y, z, 2, 0.5F, 1));
    texel[3] = (uint8_t)(texel[0] ^ texel[1]);
}

static uint32_t compress_block(uint32_t sum, int left, int top, int layer)
{
    uint8_t texels[BLOCK_SIDE][BLOCK_SIDE][CHANNELS];
    for (int y = 0; y < BLOCK_SIDE; y++)
        for (int x = 0; x < BLOCK_SIDE; x++)
            shade(texels[y][x], left + x, top + y, layer);
    uint8_t compressed[COMPRESSED_BYTES];
    stb_compress_dxt_block(compressed, (const uint8_t *)texels, true, STB_DXT_HIGHQUAL);
    return checksum(sum, compressed, sizeof compressed);
}

int main(int argc, char **argv)
{
    const int layers = work_size(argc, argv, 1500);
    for (int layer = 0; layer < layers; layer++) {
        uint32_t sum = 0;
        for (int top = 0; top < SIDE; top += BLOCK_SIDE)
            for (int left = 0; left < SIDE; left += BLOCK_SIDE)
                sum = compress_block(sum, left, top, layer);
        printf("layer %d: %08" PRIx32 "\n", layer, sum);
    }
    return 0;
}
