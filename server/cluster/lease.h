/* A node's right to tick one room. Pure: time is an argument, on the node's monotonic clock.
 *
 * Redis counts a lease from when it handles a renewal, and the node from when it sent it, which is
 * earlier. So the node stops before Redis can give the room to another, however late the answer. */
#pragma once

#include "base/core.h"

/* Zeroed, it holds nothing. */
typedef struct {
    int64_t epoch;
    uint64_t until_ns; /* No tick may start from this time on. */
} sb_lease;

typedef struct {
    int64_t epoch; /* Under which the room is this node's, or 0. */
    bool binding;  /* False while Redis, having restarted, waits out leases that it forgot. */
    uint64_t sent_ns, span_ns;
} sb_renewal;

/* Returns false when the lease is lost for good: another node may have run the room since, so what
 * this one has in memory is stale. A lease that merely ran out goes on. */
bool sb_lease_renew(sb_lease *lease, sb_renewal renewal);
