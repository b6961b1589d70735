/* Writes Windows bitmaps of 24 bits, the kind that every reader takes. */
#include "image/formats.h"

enum { FILE_HEADER_BYTES = 14, INFO_HEADER_BYTES = 40, PIXELS_PER_METRE = 3780 };

bool sb_bmp_encode(const sb_image *image, FILE *out, sb_error *error) {
    uint64_t row_bytes = ((uint64_t)image->width * 3 + 3) / 4 * 4;
    uint64_t pixel_bytes = row_bytes * image->height;
    uint32_t start = FILE_HEADER_BYTES + INFO_HEADER_BYTES;
    if (pixel_bytes > UINT32_MAX - start) {
        return sb_fail(error, "a BMP holds at most 4 GiB; use PNG");
    }
    struct {
        uint32_t file_bytes, reserved, start, info_bytes, width, height;
        uint16_t planes, bits;
        uint32_t compression, pixel_bytes, resolution[2], palette[2];
    } header = {.file_bytes = start + pixel_bytes,
                .start = start,
                .info_bytes = INFO_HEADER_BYTES,
                .width = image->width,
                .height = image->height,
                .planes = 1,
                .bits = 24,
                .pixel_bytes = pixel_bytes,
                .resolution = {PIXELS_PER_METRE, PIXELS_PER_METRE}};
    fputs("BM", out);
    fwrite(&header, sizeof header, 1, out);
    for (int y = image->height - 1; y >= 0; y--) {
        const sb_color *row = image->pixels + (size_t)y * image->width;
        for (int x = 0; x < image->width; x++) {
            putc_unlocked(row[x].b, out);
            putc_unlocked(row[x].g, out);
            putc_unlocked(row[x].r, out);
        }
        fwrite("\0\0\0", 1, row_bytes - (uint64_t)image->width * 3, out);
    }
    return true;
}
