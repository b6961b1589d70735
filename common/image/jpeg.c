/* Reads JPEG with TurboJPEG, and orientations with libexif. */
#include "image/formats.h"

#if SKYBURST_JPEG

#include <libexif/exif-data.h>
#include <limits.h>
#include <turbojpeg.h>

#include "base/memory.h"

int sb_exif_orientation(sb_bytes data) {
    ExifData *exif = exif_data_new_from_data(data.data, (unsigned)SB_MIN(data.size, UINT_MAX));
    if (!exif) {
        return 1;
    }
    ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    bool present = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2;
    int orientation = present ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    return orientation <= 8 ? SB_MAX(orientation, 1) : 1;
}

/* Walks the segments to the frame header, whose marker names the coding. */
static bool is_baseline(sb_bytes file) {
    const uint8_t *data = file.data;
    for (size_t at = 2; at + 4 <= file.size && data[at] == 0xff;) {
        if (data[at + 1] >= 0xc0 && data[at + 1] <= 0xc2) {
            return data[at + 1] != 0xc2;
        }
        at += 2 + (size_t)(data[at + 2] << 8 | data[at + 3]);
    }
    return false;
}

/* Cameras write files that draw warnings and look right. Missing data is another matter. */
static bool check(tjhandle jpeg, int status, sb_error *error) {
    if (!status) {
        return true;
    }
    const char *reason = tjGetErrorStr2(jpeg);
    if (strcasestr(reason, "premature end")) {
        return sb_fail(error, "the JPEG is damaged: it is cut short");
    }
    return tjGetErrorCode(jpeg) == TJERR_WARNING ||
           sb_fail(error, "cannot decode the JPEG: %s", reason);
}

/* Adobe's CMYK is stored inverted, so each channel is the light that its ink lets through. */
static void inks_to_light(sb_color *row, int width) {
    for (int x = 0; x < width; x++) {
        sb_color ink = row[x];
        row[x] = (sb_color){ink.r * ink.a / 255, ink.g * ink.a / 255, ink.b * ink.a / 255, 255};
    }
}

static bool decode_pixels(tjhandle jpeg, sb_bytes file, bool cmyk, sb_shrinker *shrinker,
                          sb_error *error) {
    int width = shrinker->source_width, height = shrinker->source_height;
    sb_color *pixels = sb_alloc((size_t)width * height, sizeof *pixels);
    if (!pixels) {
        return sb_fail_memory(error);
    }
    int status = tjDecompress2(jpeg, file.data, file.size, (uint8_t *)pixels, width, 0, height,
                               cmyk ? TJPF_CMYK : TJPF_RGBA, TJFLAG_LIMITSCANS);
    bool done = check(jpeg, status, error);
    /* A fatal error after a warning is still reported as a warning; it leaves rows unwritten. */
    if (done && !cmyk && !pixels[(size_t)width * height - 1].a) {
        done = sb_fail(error, "cannot decode the JPEG: %s", tjGetErrorStr2(jpeg));
    }
    for (int y = 0; done && y < height; y++) {
        sb_color *row = pixels + (size_t)y * width;
        if (cmyk) {
            inks_to_light(row, width);
        }
        sb_shrinker_add(shrinker, row, y, 0, 1);
    }
    sb_free(pixels);
    return done;
}

static bool decode(tjhandle jpeg, sb_bytes file, sb_shrinker *shrinker, sb_error *error) {
    int width = 0, height = 0, sampling, space = 0;
    int status =
        tjDecompressHeader3(jpeg, file.data, file.size, &width, &height, &sampling, &space);
    if (!check(jpeg, status, error) || !sb_shrinker_admit(shrinker, width, height, error)) {
        return false;
    }
    if (width < 1 || height < 1) {
        return sb_fail(error, "the JPEG is damaged: it holds no picture");
    }
    /* The library drops most of the work when it scales by a half, a quarter or an eighth. Twice
     * the wanted size is left, so that each final pixel averages several. */
    tjscalingfactor scale = {1, 1};
    while (scale.denom < 8 && SB_MAX(width, height) / (scale.denom * 4) >= shrinker->longest_side) {
        scale.denom *= 2;
    }
    /* Progressive files make the library hold every coefficient, outside the memory budget.
     * Untouched memory of that size stands in for them there. */
    bool cmyk = space == TJCS_CMYK || space == TJCS_YCCK;
    size_t coefficients = is_baseline(file) ? 0 : (size_t)width * height * (cmyk ? 4 : 3);
    void *reservation = sb_realloc(NULL, coefficients, sizeof(int16_t));
    bool done =
        (reservation || sb_fail_memory(error)) &&
        sb_shrinker_start(shrinker, TJSCALED(width, scale), TJSCALED(height, scale), error) &&
        decode_pixels(jpeg, file, cmyk, shrinker, error);
    sb_free(reservation);
    return done;
}

bool sb_jpeg_decode(sb_bytes file, sb_shrinker *shrinker, sb_error *error) {
    tjhandle jpeg = tjInitDecompress();
    if (!jpeg) {
        return sb_fail_memory(error);
    }
    shrinker->orientation = sb_exif_orientation(file);
    bool done = decode(jpeg, file, shrinker, error);
    tjDestroy(jpeg);
    return done;
}

#else

int sb_exif_orientation(sb_bytes data) {
    (void)data;
    return 1;
}

bool sb_jpeg_decode(sb_bytes file, sb_shrinker *shrinker, sb_error *error) {
    (void)file, (void)shrinker;
    return sb_fail(error,
                   "this build cannot read JPEG: use a PNG, or build with -DSKYBURST_JPEG=ON");
}

#endif
