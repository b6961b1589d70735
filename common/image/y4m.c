/* Writes YUV4MPEG2 with full-resolution colour, since halving it smears one-pixel sparks. The
 * format cannot name its matrix, so this is the BT.601 in limited range that readers assume. */
#include <math.h>

#include "base/memory.h"
#include "image/formats.h"

/* For Y, Cb and Cr: the weights of red, green and blue, and the offset, all times 65536. */
static const int32_t matrix[3][4] = {{16829, 33039, 6416, 16 << 16},
                                     {-9714, -19070, 28784, 128 << 16},
                                     {28784, -24103, -4681, 128 << 16}};

bool sb_y4m_encode(const sb_image *image, bool first, double frames_per_second, FILE *out,
                   sb_error *error) {
    size_t count = (size_t)image->width * image->height;
    uint8_t *plane = sb_alloc_aligned(count, 1);
    if (!plane) {
        return sb_fail_memory(error);
    }
    if (first) {
        fprintf(out, "YUV4MPEG2 W%d H%d F%ld:1000 Ip A1:1 C444 XCOLORRANGE=LIMITED\n", image->width,
                image->height, lround(frames_per_second * 1000));
    }
    fputs("FRAME\n", out);
    for (size_t channel = 0; channel < SB_COUNT(matrix); channel++) {
        const int32_t *weights = matrix[channel];
        for (size_t i = 0; i < count; i++) {
            sb_color pixel = image->pixels[i];
            int32_t sum = weights[0] * pixel.r + weights[1] * pixel.g + weights[2] * pixel.b;
            plane[i] = (uint8_t)((sum + weights[3] + (1 << 15)) >> 16);
        }
        fwrite(plane, 1, count, out);
    }
    sb_free(plane);
    return true;
}
