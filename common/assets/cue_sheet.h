/* Reads cue sheets: tables from a spreadsheet, and Audacity's labels. docs/files.md has the
 * rules. Every `text` is from sb_text_file_decode. Any thread may call. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/schema.h"

typedef enum {
    SB_SHEET_TIME,
    SB_SHEET_SHELL,
    SB_SHEET_TEXT,
    SB_SHEET_PICTURE,
    SB_SHEET_X,
    SB_SHEET_Y,
    SB_SHEET_COLOR,
    SB_SHEET_FIELDS
} sb_sheet_field;

typedef struct {
    int line;
    double at;                     /* Seconds. */
    char *fields[SB_SHEET_FIELDS]; /* UTF-8, or NULL. Numbers have decimal points. */
} sb_sheet_cue;

/* Starts zeroed. */
typedef struct {
    sb_sheet_cue *cues; /* In the sheet's order. */
    size_t count, capacity;
    int columns[SB_SHEET_FIELDS]; /* From 1; 0 for a field that it lacks. */
    sb_buffer warnings;           /* An array of const char *. */
    sb_arena texts;
} sb_cue_sheet;

/* Whether the file of that name is meant as a sheet, and not as a scene. */
bool sb_cue_sheet_recognise(const char *name, sb_bytes text);

/* An error has the row's line, and the cell's number as its column.
 * Free the sheet in either case. */
bool sb_cue_sheet_read(sb_cue_sheet *sheet, sb_bytes text, sb_error *error);
void sb_cue_sheet_free(sb_cue_sheet *sheet);

SB_PRINTF(2, 3) void sb_cue_sheet_warn(sb_cue_sheet *sheet, const char *format, ...);

static inline sb_list sb_cue_sheet_warnings(const sb_cue_sheet *sheet) {
    return (sb_list){sheet->warnings.data, sheet->warnings.size / sizeof(const char *)};
}
