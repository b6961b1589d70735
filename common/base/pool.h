/* Worker threads. */
#pragma once

#include "base/error.h"
#include "base/executor.h"

typedef struct sb_pool sb_pool;

/* The cores that this process may use, by its affinity and its cgroup's quota. */
unsigned sb_pool_default_threads(void);

sb_pool *sb_pool_new(unsigned threads, sb_error *error);
void sb_pool_free(sb_pool *pool); /* Accepts NULL. */

/* An executor for one thread outside the pool, which keeps `threads` busy, the caller counted.
 * The pool owns it. */
sb_executor *sb_pool_executor(sb_pool *pool);
