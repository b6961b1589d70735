/* What a scene file may write for a number or a condition. Pure; any thread.
 *
 *   range     = sum [(".." | "+-") sum]
 *   sum       = product {("+" | "-") product}
 *   product   = factor {("*" | "/") factor}
 *   factor    = number | "$" name | ("-" | "+") factor | "(" sum ")" | name "(" sum ["," sum] ")"
 *   condition = sum ("==" | "!=" | "<" | "<=" | ">" | ">=") sum | "$" name ("==" | "!=") text
 */
#pragma once

#include "base/error.h"
#include "base/schema.h"

/* What `$name` stands for. */
typedef struct {
    const char *name;
    const char *text; /* NULL for a number. */
    double number;
    sb_list choices; /* const char *: all that a text can be, or none if it is free. */
} sb_variable;

enum { SB_SCOPE_MAX = 72 };

typedef struct {
    sb_variable variables[SB_SCOPE_MAX];
    size_t count;
} sb_scope;

/* Both ends are finite, and equal for a plain number. */
bool sb_expression_range(const sb_scope *scope, const char *text, double *low, double *high,
                         sb_error *error);

bool sb_expression_condition(const sb_scope *scope, const char *text, bool *holds, sb_error *error);

/* The value of a text setting if `text` is just "$name" for one; otherwise `text` itself. */
const char *sb_expression_text(const sb_scope *scope, const char *text);
