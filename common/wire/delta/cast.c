#include "wire/delta/cast.h"

bool sb_cast_cut(sb_cast cast, sb_batch *batch, size_t extra) {
    if (!sb_batch_begin(batch, extra + sb_pieces_for(cast.roster->count))) {
        return false;
    }
    if (cast.roster->count > 0) {
        sb_cast_cut_from(cast, batch->pieces + extra, 0, 0);
    }
    return true;
}

void sb_cast_cut_from(sb_cast cast, sb_piece *pieces, size_t first, size_t view_first) {
    for (sb_piece *piece = pieces; first < cast.roster->count; first += piece->count, piece++) {
        piece->first = first;
        piece->count = SB_MIN(SB_RECORD_MOST, cast.roster->count - first);
        piece->view_first = view_first;
        view_first = SB_PICK(sb_roster_skip)(cast.roster, view_first, piece->count);
    }
}

void sb_cast_cut_survivors(sb_cast cast, sb_piece *pieces) {
    size_t first = 0, view_first = 0;
    for (size_t old = 0; old < cast.roster->sent; old += SB_RECORD_MOST) {
        sb_piece *piece = pieces++;
        piece->old_first = old;
        piece->old_count = SB_MIN(SB_RECORD_MOST, cast.roster->sent - old);
        piece->first = first;
        piece->count = SB_PICK(sb_roster_left)(cast.roster, old, piece->old_count);
        piece->view_first = view_first;
        first += piece->count;
        view_first = SB_PICK(sb_roster_skip)(cast.roster, view_first, piece->count);
    }
}

sb_swarm sb_cast_gather(sb_cast cast, const sb_piece *piece, sb_field_set fields,
                        sb_record_room *room) {
    const sb_roster *roster = cast.roster;
    const uint64_t *members = roster->count < roster->seen ? roster->members.words : NULL;
    sb_swarm truth = sb_record_swarm(room, fields & ~SB_FIELDS_LEARNT, piece->count);
    SB_PICK(sb_swarm_gather)(&truth, cast.view, members, piece->view_first);
    return truth;
}
