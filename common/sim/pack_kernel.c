#include "sim/pack.h"

#include "base/wide.h"

#ifdef SB_WIDE_AVX2

/* Row m of a table lists, a byte each, the 32-bit lanes that stay when the bits of m go. */
#define BIT(m, n) ((m) >> (n)&1)
#define BELOW(m, n) __builtin_popcount(~(m) & ((1 << (n)) - 1))
#define LANE(m, n) (BIT(m, n) ? 0 : (uint64_t)(n) << 8 * BELOW(m, n))
#define ROW_32(m)                                                                                  \
    (LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
#define ROW_64(m) ROW_32(BIT(m, 0) * 3 + BIT(m, 1) * 12 + BIT(m, 2) * 48 + BIT(m, 3) * 192)
#define ROWS_4(row, m) row(m), row((m) + 1), row((m) + 2), row((m) + 3)
#define ROWS_16(row, m)                                                                            \
    ROWS_4(row, m), ROWS_4(row, (m) + 4), ROWS_4(row, (m) + 8), ROWS_4(row, (m) + 12)
#define ROWS_64(row, m)                                                                            \
    ROWS_16(row, m), ROWS_16(row, (m) + 16), ROWS_16(row, (m) + 32), ROWS_16(row, (m) + 48)

static const uint64_t rows_32[256] = {ROWS_64(ROW_32, 0), ROWS_64(ROW_32, 64), ROWS_64(ROW_32, 128),
                                      ROWS_64(ROW_32, 192)};
static const uint64_t rows_64[16] = {ROWS_16(ROW_64, 0)};

static inline __m256i squeeze(const char *from, const uint64_t *row) {
    __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)row));
    return _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)from), order);
}

/* Packs a group of 8 values and returns the new end. */
static inline char *pack_group(char *to, const char *from, unsigned gone, size_t width) {
    if (width == 4) {
        _mm256_storeu_si256((__m256i *)to, squeeze(from, &rows_32[gone]));
    } else {
        __m256i low = squeeze(from, &rows_64[gone & 15]),
                high = squeeze(from + 32, &rows_64[gone >> 4]);
        _mm256_storeu_si256((__m256i *)to, low);
        _mm256_storeu_si256((__m256i *)(to + 8 * (size_t)__builtin_popcount(~gone & 15)), high);
    }
    return to + width * (size_t)__builtin_popcount(gone ^ 255);
}

#else

static inline char *pack_group(char *to, const char *from, unsigned gone, size_t width) {
    for (size_t i = 0; i < 8; i++) {
        memmove(to, from + i * width, width);
        to += width * (~gone >> i & 1);
    }
    return to;
}

#endif

static inline size_t pack(char *to, const char *from, const uint64_t *removed, size_t count,
                          size_t width) {
    const uint8_t *gone = (const uint8_t *)removed;
    char *end = to;
    size_t groups = count / 8;
#pragma GCC unroll 2
    for (size_t group = 0; group < groups; group++) {
        end = pack_group(end, from + group * 8 * width, gone[group], width);
    }
    if (count % 8) {
        end = pack_group(end, from + groups * 8 * width, (gone[groups] | 255 << count % 8) & 255,
                         width);
    }
    return (size_t)(end - to) / width;
}

size_t SB_KERNEL(sb_pack_32)(void *to, const void *from, const uint64_t *removed, size_t count) {
    return pack(to, from, removed, count, 4);
}

size_t SB_KERNEL(sb_pack_64)(void *to, const void *from, const uint64_t *removed, size_t count) {
    return pack(to, from, removed, count, 8);
}
