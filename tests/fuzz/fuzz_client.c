/* What a client sends: a stream of messages, each read and written again. */
#include "fuzz/fuzz.h"

#include "wire/message.h"

/* Whatever is read can be written, and reads back as the same. */
static void check_round_trip(const sb_message *message) {
    sb_buffer first = {0}, second = {0};
    sb_message again;
    sb_message_write(message, &first);
    fuzz_require(
        !sb_message_read(&again, SB_FROM_CLIENT, sb_buffer_bytes(&first), SB_DEPTH_DEFAULT, NULL));
    sb_message_write(&again, &second);
    fuzz_require(first.size == second.size && !memcmp(first.data, second.data, first.size));
    sb_message_free(&again);
    sb_buffer_free(&first);
    sb_buffer_free(&second);
}

static bool take(sb_bytes body) {
    sb_message message;
    sb_error error = {0};
    if (sb_message_read(&message, SB_FROM_CLIENT, body, SB_DEPTH_DEFAULT, &error)) {
        fuzz_check_error(&error);
        return false;
    }
    check_round_trip(&message);
    sb_message_free(&message);
    return true;
}

/* Returns how many messages came before a bad one, with `piece` bytes arriving at a time. */
static size_t take_stream(sb_bytes stream, size_t piece) {
    sb_splitter splitter = {256 * SB_KIB, SB_DEPTH_DEFAULT};
    size_t good = 0;
    sb_code code = SB_CODE_NONE;
    for (size_t at = 0; at < stream.size && !code; at += piece) {
        sb_bytes input = {stream.data + at, SB_MIN(piece, stream.size - at)}, body;
        while (!(code = sb_splitter_next(&splitter, &input, &body, NULL)) && body.data) {
            if (!take(body)) {
                code = SB_CODE_BAD_MESSAGE;
                break;
            }
            good++;
        }
    }
    sb_splitter_free(&splitter);
    return good;
}

bool fuzz_one(sb_bytes input) {
    size_t good = take_stream(input, input.size);
    fuzz_require(take_stream(input, 1 + input.size % 7) == good);
    /* Over WebSocket there is no length to agree with. */
    return (input.size > SB_LENGTH_BYTES &&
            take((sb_bytes){input.data + SB_LENGTH_BYTES, input.size - SB_LENGTH_BYTES})) |
           (good > 0);
}

void fuzz_seeds(fuzz_sink *offer) {
    fuzz_offer_vectors("client", offer);
}
