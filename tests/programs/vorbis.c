/* stb_vorbis: decodes the Ogg Vorbis file on standard input, a stretch at a time, with seeks. */
#include "driver.h"

#define STB_VORBIS_NO_STDIO
#include <stb/stb_vorbis.h>

enum {
    CHANNELS = 2,
    STRETCH = 16384, /* in frames */
    STRETCHES_PER_SEEK = 8
};

static void decode_stretch(stb_vorbis *decoder)
{
    static int16_t samples[STRETCH * CHANNELS];
    const int frames =
        stb_vorbis_get_samples_short_interleaved(decoder, CHANNELS, samples, STRETCH * CHANNELS);
    require(frames > 0, "decode");
    uint32_t sum = 0;
    int peak = 0;
    for (int i = 0; i < frames * CHANNELS; i++) {
        sum = sum * 31 + (uint16_t)samples[i];
        peak = samples[i] > peak ? samples[i] : peak;
    }
    printf("%d frames, peak %d, samples %08" PRIx32 "\n", frames, peak, sum);
}

int main(int argc, char **argv)
{
    const int stretches = work_size(argc, argv, 1000);
    const buffer input = read_input();
    stb_vorbis *decoder = stb_vorbis_open_memory(input.bytes, (int)input.size, NULL, NULL);
    require(decoder != NULL, "read the stream's headers");
    const uint32_t length = stb_vorbis_stream_length_in_samples(decoder);
    const uint32_t span = STRETCH * STRETCHES_PER_SEEK;
    require(length > span, "find a long enough sound");
    printf("%" PRIu32 " frames at %u Hz\n", length, stb_vorbis_get_info(decoder).sample_rate);

    uint32_t random = 1;
    for (int i = 0; i < stretches; i++) {
        if (i % STRETCHES_PER_SEEK == 0)
            require(stb_vorbis_seek(decoder, next_random(&random) % (length - span)), "seek");
        decode_stretch(decoder);
    }
    stb_vorbis_close(decoder);
    free(input.bytes);
    return 0;
}
