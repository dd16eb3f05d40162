/* Finds the frames of a firmware capture, in binary or as text, among whatever else a file holds.
 */
#ifndef PERCH_IMPORT_CAPTURE_FRAMES_H
#define PERCH_IMPORT_CAPTURE_FRAMES_H

#include "../../../firmware/perch_capture.h"
#include "base/cursor.h"
#include "base/error.h"

#include <stdio.h>

enum { FRAME_WORD_LIMIT = 15 };

/* One whose checksum is right. */
struct capture_frame {
    uint8_t type, version, count;
    uint16_t sequence;
    uint32_t checksum;
    uint32_t words[FRAME_WORD_LIMIT]; /* zero after `count` */
};

typedef void frame_visitor(void *context, const struct capture_frame *frame);

bool capture_frames_are_in(struct cursor head);
bool capture_frames_visit(FILE *input, frame_visitor *visit, void *context, struct error *error);

#endif
