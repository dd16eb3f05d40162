/* A firmware capture. The parts are the image (empty for none), and then the capture as it is; or,
 * after an empty part, its frames without their marks and checksums. */
#include "fuzz.h"

#include "import/capture/frames.h"

#include <zlib.h>

static void add_frames(struct cursor frames, struct buffer *capture) {
    while (frames.left >= 4) {
        struct cursor head = frames;
        size_t size = 4 + 4 * (size_t)(cursor_u32(&head) >> PERCH_WORDS_SHIFT & 15);
        const uint8_t *frame = cursor_bytes(&frames, size);
        if (!frame)
            return;
        buffer_append_text(capture, PERCH_BINARY_MARK);
        buffer_append(capture, frame, size);
        buffer_append_u32(capture, (uint32_t)crc32(0, frame, (uInt)size));
    }
}

void fuzz(struct cursor input) {
    struct cursor image = fuzz_next_part(&input), capture = fuzz_next_part(&input);
    struct buffer framed = {0};
    if (!capture.left) {
        add_frames(input, &framed);
        capture = cursor_over(framed.items, framed.count);
    }
    FILE *file = fuzz_file(image);
    struct fuzz_path path = fuzz_path_of(file);
    fuzz_import(&capture_importer, capture, image.left ? path.text : NULL);
    fclose(file);
    vec_free(&framed);
}
