#include "cluster/lease.h"

/* The last part of a lease goes unused, for clocks that differ in speed and a tick under way. */
enum { MARGIN_PARTS = 10 };

bool sb_lease_renew(sb_lease *lease, sb_renewal renewal) {
    if (renewal.epoch == 0 || (lease->epoch != 0 && renewal.epoch != lease->epoch)) {
        lease->until_ns = 0;
        return false;
    }
    lease->epoch = renewal.epoch;
    if (renewal.binding) {
        lease->until_ns = renewal.sent_ns + renewal.span_ns - renewal.span_ns / MARGIN_PARTS;
    }
    return true;
}
