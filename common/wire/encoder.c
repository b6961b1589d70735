#include "wire/encoder.h"

#include "base/memory.h"
#include "wire/delta/composer.h"
#include "wire/envelope.h"
#include "wire/plain.h"

/* One odd particle can force a stream into corrections. This often it looks for the way back. */
enum { FRAMES_BETWEEN_REVIEWS = 1024 };

struct sb_encoder {
    sb_stream stream;
    bool chained; /* It has seen every tick since its last frame. */
    uint64_t epoch, tick;
    uint64_t frames; /* Since the last restart. */
    sb_roster roster;
    sb_composer composer;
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
        sb_roster_free(&encoder->roster);
        sb_composer_free(&encoder->composer);
        sb_free(encoder);
    }
}

static sb_frame head_of(const sb_encoder *encoder, const sb_view *view,
                        const sb_audience *audience) {
    return (sb_frame){
        .tick = view->tick,
        .count = encoder->roster.count,
        .total = view->count,
        .tier = encoder->stream.tier,
        .divisor = encoder->stream.divisor,
        .audience = audience ? *audience : (sb_audience){0},
        .line_count = view->line_count,
        .lines = view->lines,
    };
}

static sb_encoded write_plain(sb_encoder *encoder, sb_cast cast, const sb_frame *head,
                              sb_buffer *out) {
    sb_composer *composer = &encoder->composer;
    sb_model_describe(&composer->model, cast.view, false);
    return sb_plain_write(head, &composer->model, cast, &composer->batch, out) ? SB_ENCODED_KEY
                                                                               : SB_ENCODED_FAILED;
}

static sb_encoded restart(sb_encoder *encoder, sb_cast cast, bool foreseen) {
    encoder->frames = 0;
    return sb_composer_restart(&encoder->composer, cast, !foreseen) ? SB_ENCODED_RESTART
                                                                    : SB_ENCODED_FAILED;
}

static sb_encoded write_delta(sb_encoder *encoder, sb_cast cast, const sb_frame *head,
                              size_t survivors, size_t born_from, sb_buffer *out) {
    sb_composer *composer = &encoder->composer;
    if (!encoder->chained) {
        return restart(encoder, cast, sb_composer_could_foresee(composer, cast));
    }
    if (++encoder->frames % FRAMES_BETWEEN_REVIEWS == 0 && composer->model.corrected &&
        sb_composer_could_foresee(composer, cast)) {
        return restart(encoder, cast, true);
    }
    if (!sb_composer_delta(composer, cast, encoder->stream.divisor, survivors, born_from)) {
        return SB_ENCODED_FAILED;
    }
    if (!sb_batch_is_fit(&composer->batch)) {
        return restart(encoder, cast, false);
    }
    return sb_batch_join(&composer->batch, head, out) ? SB_ENCODED_DELTA : SB_ENCODED_FAILED;
}

static sb_encoded write_frame(sb_encoder *encoder, sb_cast cast, const sb_audience *audience,
                              sb_buffer *out) {
    size_t survivors = encoder->roster.count, born_from = encoder->roster.seen;
    if (!SB_PICK(sb_roster_admit)(&encoder->roster, cast.view, encoder->stream.tier)) {
        return SB_ENCODED_FAILED;
    }
    sb_frame head = head_of(encoder, cast.view, audience);
    sb_encoded result = encoder->stream.encoding == SB_ENCODING_PLAIN
                            ? write_plain(encoder, cast, &head, out)
                            : write_delta(encoder, cast, &head, survivors, born_from, out);
    sb_roster_settle(&encoder->roster);
    return result;
}

sb_encoded sb_encoder_step(sb_encoder *encoder, const sb_view *view, const sb_audience *audience,
                           sb_executor *executor, sb_buffer *out) {
    encoder->chained &= view->epoch == encoder->epoch && view->tick == encoder->tick + 1;
    encoder->epoch = view->epoch;
    encoder->tick = view->tick;
    if (encoder->chained) {
        SB_PICK(sb_roster_follow)(&encoder->roster, view);
    } else {
        sb_roster_clear(&encoder->roster);
    }
    if (view->tick % encoder->stream.divisor != 0) {
        return SB_ENCODED_NOTHING;
    }
    size_t start = out->size;
    sb_encoded result =
        write_frame(encoder, (sb_cast){view, &encoder->roster, executor}, audience, out);
    encoder->chained = result == SB_ENCODED_DELTA || result == SB_ENCODED_RESTART;
    if (result == SB_ENCODED_FAILED) {
        out->size = start;
    }
    return result;
}

sb_key_draft *sb_encoder_key(sb_encoder *encoder, const sb_view *view, const sb_audience *audience,
                             sb_executor *executor) {
    sb_frame head = head_of(encoder, view, audience);
    sb_key_draft *draft = sb_key_draft_new(&head);
    sb_cast cast = {view, &encoder->roster, executor};
    if (draft && !sb_composer_key(&encoder->composer, cast, &draft->batch)) {
        sb_key_draft_free(draft);
        return NULL;
    }
    return draft;
}

void sb_encoder_count_tiers(const sb_view *view, size_t counts[SB_TIERS]) {
    SB_PICK(sb_roster_count_tiers)(view, counts);
}
