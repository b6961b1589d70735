#include "wire/delta/batch.h"

#include "base/memory.h"
#include "wire/delta/column.h"
#include "wire/envelope.h"

bool sb_batch_begin(sb_batch *batch, size_t count) {
    batch->count = 0;
    if (!sb_reserve(&batch->pieces, &batch->capacity, count, sizeof *batch->pieces)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        sb_buffer records = i < batch->made ? batch->pieces[i].records : (sb_buffer){0};
        sb_buffer_clear(&records);
        batch->pieces[i] = (sb_piece){.records = records};
    }
    batch->count = count;
    batch->made = SB_MAX(batch->made, count);
    return true;
}

bool sb_batch_is_fit(const sb_batch *batch) {
    bool fit = true;
    for (size_t i = 0; i < batch->count; i++) {
        fit &= !batch->pieces[i].unfit;
    }
    return fit;
}

bool sb_batch_join(const sb_batch *batch, const sb_frame *head, sb_buffer *out) {
    uint32_t check;
    size_t size = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->pieces[i].records.failed) {
            return false;
        }
        size += batch->pieces[i].records.size;
    }
    sb_envelope_write(out, head, SB_ENCODING_DELTA, 1);
    sb_put_text(out, "data");
    sb_put_binary_header(out, sizeof check + size);
    uint8_t *data = sb_buffer_extend(out, sizeof check + size);
    if (!data) {
        return false;
    }
    uint8_t *next = data + sizeof check;
    for (size_t i = 0; i < batch->count; i++) {
        const sb_buffer *records = &batch->pieces[i].records;
        if (records->size > 0) {
            memcpy(next, records->data, records->size);
            next += records->size;
        }
    }
    check = SB_PICK(sb_delta_check)((sb_bytes){data + sizeof check, size});
    memcpy(data, &check, sizeof check);
    return true;
}

void sb_batch_free(sb_batch *batch) {
    for (size_t i = 0; i < batch->made; i++) {
        sb_buffer_free(&batch->pieces[i].records);
    }
    sb_free(batch->pieces);
    *batch = (sb_batch){0};
}

sb_key_draft *sb_key_draft_new(const sb_frame *head) {
    sb_key_draft *draft = sb_alloc(1, sizeof *draft);
    if (!draft) {
        return NULL;
    }
    sb_buffer_append(&draft->lines, head->lines, head->line_count * sizeof(sb_line));
    if (draft->lines.failed) {
        sb_key_draft_free(draft);
        return NULL;
    }
    draft->head = *head;
    draft->head.key = true;
    draft->head.lines = (const sb_line *)draft->lines.data;
    return draft;
}

bool sb_key_draft_finish(sb_key_draft *draft, sb_executor *executor, sb_buffer *out) {
    (void)executor; /* Joining is one copy, which more threads would not speed up. */
    return sb_batch_join(&draft->batch, &draft->head, out);
}

void sb_key_draft_free(sb_key_draft *draft) {
    if (draft) {
        sb_batch_free(&draft->batch);
        sb_buffer_free(&draft->lines);
        sb_free(draft);
    }
}
