#include "wire/encoder.h"

#include "base/memory.h"
#include "wire/delta/delta_encoder.h"
#include "wire/frame_header.h"
#include "wire/plain.h"

/* One odd particle can force a stream into corrections. This often it looks for the way back. */
enum { FRAMES_BETWEEN_REVIEWS = 1024 };

/* An immortal's life stands still, while a decoder counts it down like any other. For this many
 * ticks, about an hour, that moves no ramp by half a level; then the stream restarts. */
enum { UNSEEN_AGE = 1 << 18 };

struct sb_encoder {
    sb_stream stream;
    bool chained; /* It has seen every tick since its last frame. */
    uint64_t epoch, tick;
    uint64_t frames; /* Since the last restart. */
    sb_membership membership;
    sb_delta_encoder delta_encoder;
    sb_frame head; /* Of the frame in hand. */
};

sb_encoder *sb_encoder_new(sb_stream stream) {
    sb_encoder *encoder = sb_alloc(1, sizeof *encoder);
    if (encoder) {
        stream.tier = SB_MIN(stream.tier, SB_TIERS - 1);
        stream.divisor = SB_CLAMP(stream.divisor, 1, SB_DIVISOR_MOST);
        encoder->stream = stream;
    }
    return encoder;
}

void sb_encoder_free(sb_encoder *encoder) {
    if (encoder) {
        sb_membership_free(&encoder->membership);
        sb_delta_encoder_free(&encoder->delta_encoder);
        sb_free(encoder);
    }
}

/* Nearly all of an audience is room for players and events. Copying that too would cost a small
 * scene more than its tick. */
static void copy_audience(sb_audience *to, const sb_audience *from) {
    to->viewers = from->viewers;
    to->player_count = from->player_count;
    memcpy(to->players, from->players, from->player_count * sizeof *from->players);
    to->events.count = from->events.count;
    memcpy(to->events.items, from->events.items, from->events.count * sizeof *from->events.items);
    to->show = from->show;
}

static const sb_frame *head_of(sb_encoder *encoder, const sb_view *view,
                               const sb_audience *audience) {
    static const sb_audience nobody;
    sb_frame *head = &encoder->head;
    head->tick = view->tick;
    head->count = encoder->membership.count;
    head->total = view->count;
    head->tier = encoder->stream.tier;
    head->divisor = encoder->stream.divisor;
    head->line_count = view->line_count;
    head->lines = view->lines;
    head->fixed_line_count = view->fixed_line_count;
    copy_audience(&head->audience, audience ? audience : &nobody);
    return head;
}

/* Opens a delta frame's message, up to where its chunks go. */
static void write_head(const sb_frame *head, const sb_chunks *chunks, sb_buffer *out) {
    sb_frame_header_write(out, head, SB_ENCODING_DELTA, 1);
    sb_put_text(out, "data");
    sb_put_binary_header(out, sb_chunks_size(chunks));
}

static sb_encoded write_plain(sb_encoder *encoder, sb_frame_input input, const sb_frame *head,
                              sb_buffer *out) {
    sb_delta_encoder *delta_encoder = &encoder->delta_encoder;
    sb_model_describe(&delta_encoder->model, input.view, false);
    return sb_plain_write(head, &delta_encoder->model, input, &delta_encoder->batch, out)
               ? SB_ENCODED_KEY
               : SB_ENCODED_FAILED;
}

static sb_encoded restart(sb_encoder *encoder, sb_frame_input input, bool foreseen) {
    encoder->frames = 0;
    sb_view_catch_up(input.view, 0, input.executor);
    return sb_delta_encoder_restart(&encoder->delta_encoder, input, !foreseen) ? SB_ENCODED_RESTART
                                                                               : SB_ENCODED_FAILED;
}

static sb_encoded write_delta(sb_encoder *encoder, sb_frame_input input, const sb_frame *head,
                              size_t survivors, size_t born_from, sb_buffer *out) {
    sb_delta_encoder *delta_encoder = &encoder->delta_encoder;
    if (!encoder->chained || delta_encoder->replica.life <= -UNSEEN_AGE) {
        return restart(encoder, input, sb_delta_encoder_could_foresee(delta_encoder, input));
    }
    if (++encoder->frames % FRAMES_BETWEEN_REVIEWS == 0 && delta_encoder->model.corrected &&
        sb_delta_encoder_could_foresee(delta_encoder, input)) {
        return restart(encoder, input, true);
    }
    if (!sb_delta_encoder_delta(delta_encoder, input, encoder->stream.divisor, survivors,
                                born_from)) {
        return SB_ENCODED_FAILED;
    }
    if (!sb_chunks_is_fit(&delta_encoder->batch)) {
        return restart(encoder, input, false);
    }
    write_head(head, &delta_encoder->batch, out);
    return sb_chunks_join(&delta_encoder->batch, out) ? SB_ENCODED_DELTA : SB_ENCODED_FAILED;
}

static sb_encoded write_frame(sb_encoder *encoder, sb_frame_input input,
                              const sb_audience *audience, sb_buffer *out) {
    size_t survivors = encoder->membership.count, born_from = encoder->membership.seen;
    /* A frame that needs no corrections reads only those born since the last. */
    bool reads_all = !encoder->chained || encoder->delta_encoder.model.corrected;
    sb_view_catch_up(input.view, reads_all ? 0 : born_from, input.executor);
    if (!SB_PICK(sb_membership_admit)(&encoder->membership, input.view, encoder->stream.tier)) {
        return SB_ENCODED_FAILED;
    }
    const sb_frame *head = head_of(encoder, input.view, audience);
    sb_encoded result = encoder->stream.encoding == SB_ENCODING_PLAIN
                            ? write_plain(encoder, input, head, out)
                            : write_delta(encoder, input, head, survivors, born_from, out);
    sb_membership_settle(&encoder->membership);
    return result;
}

sb_encoded sb_encoder_step(sb_encoder *encoder, const sb_view *view, const sb_audience *audience,
                           sb_executor *executor, sb_buffer *out) {
    encoder->chained &= view->epoch == encoder->epoch && view->tick == encoder->tick + 1;
    encoder->epoch = view->epoch;
    encoder->tick = view->tick;
    if (encoder->chained) {
        SB_PICK(sb_membership_follow)(&encoder->membership, view);
    } else {
        sb_membership_clear(&encoder->membership);
    }
    if (view->tick % encoder->stream.divisor != 0) {
        return SB_ENCODED_NOTHING;
    }
    size_t start = out->size;
    sb_encoded result =
        write_frame(encoder, (sb_frame_input){view, &encoder->membership, executor}, audience, out);
    encoder->chained = result == SB_ENCODED_DELTA || result == SB_ENCODED_RESTART;
    if (result == SB_ENCODED_FAILED) {
        out->size = start;
    }
    return result;
}

sb_key_draft *sb_encoder_key(sb_encoder *encoder, const sb_view *view, const sb_audience *audience,
                             sb_executor *executor) {
    sb_frame_input input = {view, &encoder->membership, executor};
    sb_chunks chunks = {0};
    sb_view_catch_up(view, 0, executor);
    if (!sb_delta_encoder_key(&encoder->delta_encoder, input, &chunks)) {
        sb_chunks_free(&chunks);
        return NULL;
    }
    return sb_key_draft_new(*head_of(encoder, view, audience), &chunks);
}

struct sb_key_draft {
    sb_buffer head;
    sb_chunks chunks;
};

sb_key_draft *sb_key_draft_new(sb_frame head, sb_chunks *chunks) {
    sb_key_draft *draft = sb_alloc(1, sizeof *draft);
    if (!draft) {
        sb_chunks_free(chunks);
        return NULL;
    }
    draft->chunks = *chunks;
    head.key = true;
    write_head(&head, chunks, &draft->head);
    if (draft->head.failed) {
        sb_key_draft_free(draft);
        return NULL;
    }
    return draft;
}

bool sb_key_draft_finish(sb_key_draft *draft, sb_executor *executor, sb_buffer *out) {
    (void)executor; /* Joining is one copy, which more threads would not speed up. */
    sb_buffer_append(out, draft->head.data, draft->head.size);
    return sb_chunks_join(&draft->chunks, out);
}

void sb_key_draft_free(sb_key_draft *draft) {
    if (draft) {
        sb_chunks_free(&draft->chunks);
        sb_buffer_free(&draft->head);
        sb_free(draft);
    }
}

void sb_encoder_count_tiers(const sb_view *view, size_t counts[SB_TIERS]) {
    sb_view_catch_up(view, 0, NULL);
    SB_PICK(sb_membership_count_tiers)(view, counts);
}
