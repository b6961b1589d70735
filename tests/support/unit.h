/* cmocka, with the headers that it needs first and an assertion for doubles. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Declares a test: TEST(a_burst_adds_fifty_streamers) { ... } */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* A failed assertion jumps out of the test; abort() tells the static analyser so. */
#define assert_that(condition, ...)                                                                \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_near(actual, expected, tolerance)                                                   \
    assert_that(fabs((double)(actual) - (double)(expected)) <= (tolerance),                        \
                "%s is %.17g, not %.17g", #actual, (double)(actual), (double)(expected))

#define assert_contains(text, part)                                                                \
    assert_that(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
