/* Pictures in kitty's graphics protocol. The terminal scales them, and they are clear at the cells
 * that hold text: with a picture beneath them, kitty 0.26 on Mesa's software renderer lost the
 * cells' backgrounds. The main thread calls. */
#pragma once

#include "base/buffer.h"
#include "terminal/cells.h"

/* Ends a picture that was cut off between chunks, and deletes both images. */
#define SB_KITTY_ERASE "\033_Gm=0,q=2\033\\\033_Ga=d,d=I,i=1,q=2\033\\\033_Ga=d,d=I,i=2,q=2\033\\"

/* The ids in the questions, which come back in SB_REPORT_KITTY. */
enum { SB_KITTY_ASKED_INLINE = 31, SB_KITTY_ASKED_SHARED = 32 };

/* Starts zeroed. */
typedef struct {
    bool shared; /* The terminal can read this machine's shared memory. */
    unsigned serial;
    sb_buffer pixels, compressed;
} sb_kitty;

void sb_kitty_ask(sb_kitty *kitty, sb_buffer *out);

/* Appends what shows the cells' picture in place of the last. When memory runs out, `out` fails. */
void sb_kitty_encode(sb_kitty *kitty, const sb_cells *cells, sb_buffer *out);
void sb_kitty_free(sb_kitty *kitty);
