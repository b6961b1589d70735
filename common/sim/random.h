/* Counter-based random numbers. A stream is a key, and its nth number a hash of the key and n, so
 * any thread or lane can draw any number in any order and get the same bits. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t key;
} sb_random;

/* The SplitMix64 finaliser. */
static inline uint64_t sb_random_mix(uint64_t z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* An independent stream for each `branch`. */
static inline sb_random sb_random_fork(sb_random stream, uint64_t branch) {
    return (sb_random){sb_random_mix(sb_random_mix(stream.key + 0x9e3779b97f4a7c15) ^ branch)};
}

/* Hashes `x`, a 32-bit counter or a vector of them, in place. Half of the key goes in before the
 * first multiplication and half after, so streams are not shifted copies of each other. */
#define SB_RANDOM_HASH(x, stream)                                                                  \
    do {                                                                                           \
        (x) = ((x) + (uint32_t)(stream).key) * 0x9e3779b1U;                                        \
        (x) = ((x) ^ (x) >> 16 ^ (uint32_t)((stream).key >> 32)) * 0x21f0aaadU;                    \
        (x) = ((x) ^ (x) >> 15) * 0x735a2d97U;                                                     \
        (x) ^= (x) >> 15;                                                                          \
    } while (0)

static inline uint32_t sb_random_bits(sb_random stream, uint32_t counter) {
    SB_RANDOM_HASH(counter, stream);
    return counter;
}

/* Uniform in (0, 1). */
static inline double sb_random_unit(sb_random stream, uint32_t counter) {
    return ((int32_t)sb_random_bits(stream, counter) + 0x1.00000001p31) * 0x1p-32;
}

static inline double sb_random_between(sb_random stream, uint32_t counter, double low,
                                       double high) {
    return low + (high - low) * sb_random_unit(stream, counter);
}
