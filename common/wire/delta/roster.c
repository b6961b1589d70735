#include "wire/delta/roster.h"

#include <string.h>

#include "base/memory.h"

void sb_roster_settle(sb_roster *roster) {
    roster->sent = roster->count;
    memset(roster->gone.words, 0, sb_bitmap_words(roster->sent) * sizeof(uint64_t));
    memset(roster->early.words, 0, sb_bitmap_words(roster->sent) * sizeof(uint64_t));
}

void sb_roster_clear(sb_roster *roster) {
    roster->seen = roster->count = roster->sent = 0;
}

void sb_roster_free(sb_roster *roster) {
    sb_free(roster->members.words);
    sb_free(roster->gone.words);
    sb_free(roster->early.words);
    sb_free(roster->scratch[0].words);
    sb_free(roster->scratch[1].words);
    *roster = (sb_roster){0};
}
