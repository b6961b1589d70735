/* The sound bank: a few variations of each sound of a firework, made from noise. Every bank is the
 * same. Making one takes tens of milliseconds; after that any thread may read it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "sound/synthesis.h"

enum { SB_CLIP_VARIATIONS = 3 };

typedef struct {
    sb_clip clips[SB_SOUND_COUNT][SB_CLIP_VARIATIONS];
} sb_sound_bank;

sb_sound_bank *sb_sound_bank_new(sb_error *error);
void sb_sound_bank_free(sb_sound_bank *bank); /* Accepts NULL. */

/* Appends it as the page reads it (proto/sound.md), with nothing lost. */
void sb_sound_bank_pack(const sb_sound_bank *bank, sb_buffer *out);
