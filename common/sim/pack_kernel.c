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

size_t SB_KERNEL(sb_pack_32)(void *to, const void *from, const uint64_t *removed, size_t count) {
    const size_t width = 4, groups = count / 8;
    const uint8_t *gone = (const uint8_t *)removed;
    const char *source = from;
    char *end = to;
#pragma GCC unroll 2
    for (size_t group = 0; group < groups; group++) {
        end = pack_group(end, source + group * 8 * width, gone[group], width);
    }
    if (count % 8) {
        end = pack_group(end, source + groups * 8 * width, (gone[groups] | 255 << count % 8) & 255,
                         width);
    }
    return (size_t)(end - (char *)to) / width;
}

/* What packing a block comes to, worked out once for all its columns. */
typedef struct {
    size_t groups;
    uint8_t gone[SB_BLOCK_CAPACITY / 8];
    uint16_t place[SB_BLOCK_CAPACITY / 8 + 1]; /* Where each group's survivors go. */
} plan;

/* Takes two columns at a time, which share the work of looking up each group's order. */
static inline void pack_pair(char *const to[2], char *const from[2], char *const ahead[2],
                             const plan *steps, size_t first, size_t width) {
    char *to_a = to[0], *to_b = to[1];
    const char *from_a = from[0], *from_b = from[1], *ahead_a = ahead[0], *ahead_b = ahead[1];
    for (size_t group = first, groups = steps->groups; group < groups; group++) {
        size_t source = group * 8 * width, place = steps->place[group] * width;
        unsigned gone = steps->gone[group];
        sb_prefetch(ahead_a + source);
        pack_group(to_a + place, from_a + source, gone, width);
        if (from_b) {
            sb_prefetch(ahead_b + source);
            pack_group(to_b + place, from_b + source, gone, width);
        }
    }
}

static inline void pack_columns(sb_block *to, const sb_block *from, const sb_block *ahead,
                                const plan *steps, size_t first, sb_column begin, sb_column end) {
    char *targets[SB_COLUMN_COUNT + 1], *sources[SB_COLUMN_COUNT + 1], *aheads[SB_COLUMN_COUNT + 1];
    size_t count = 0;
    for (sb_column column = begin; column < end; column++) {
        targets[count] = to->columns[column];
        sources[count] = from->columns[column];
        aheads[count] = ahead->columns[column];
        count += sources[count] != NULL;
    }
    targets[count] = sources[count] = aheads[count] = NULL; /* Cheaper than zeroing them all. */
    for (size_t c = 0; c < count; c += 2) {
        pack_pair(targets + c, sources + c, aheads + c, steps, first, sb_column_width(begin));
    }
}

void SB_KERNEL(sb_pack_block)(sb_block *to, const sb_block *from, const uint64_t *removed,
                              const sb_block *ahead) {
    plan steps;
    steps.groups = (from->count + 7) / 8;
    memcpy(steps.gone, removed, sizeof steps.gone);
    if (from->count % 8) {
        steps.gone[from->count / 8] |= 255 << from->count % 8;
    }
    size_t end = to == from ? 0 : to->count, first = 0;
    for (size_t group = 0; group < steps.groups; group++) {
        steps.place[group] = (uint16_t)end;
        end += (size_t)__builtin_popcount(steps.gone[group] ^ 255);
    }
    /* In place, whatever stands before the first gap is already where it belongs. */
    while (to == from && first < steps.groups && !steps.gone[first]) {
        first++;
    }
    ahead = ahead ? ahead : from;
    pack_columns(to, from, ahead, &steps, first, SB_COLUMN_X, SB_COLUMN_LIFE);
    pack_columns(to, from, ahead, &steps, first, SB_COLUMN_LIFE, SB_COLUMN_COUNT);
    to->count = end;
    to->kinds |= from->kinds;
}
