#include "push/request.h"

#include "view/escape.h"

#include <inttypes.h>

/* Version 8 is for UUIDs whose other bits are the maker's own business. */
static void append_uuid(struct buffer *out, const uint64_t id[2]) {
    buffer_printf(out, "%08x-%04x-8%03x-%04x-%012" PRIx64, (unsigned)(id[0] >> 32),
                  (unsigned)(id[0] >> 16 & 0xffff), (unsigned)(id[0] & 0xfff),
                  (unsigned)(id[1] >> 48 & 0x3fff) | 0x8000, id[1] & UINT64_C(0xffffffffffff));
}

void request_append(struct buffer *out, const struct label_set *labels, const uint64_t id[2],
                    const struct buffer *pprof) {
    buffer_append_text(out, "{\"series\":[{\"labels\":[");
    vec_each (label, &labels->list) {
        buffer_printf(out, "%s{\"name\":\"%s\",\"value\":", label == labels->list.items ? "" : ",",
                      label->name);
        append_json_string(out, label->value);
        buffer_append_text(out, "}");
    }
    buffer_append_text(out, "],\"samples\":[{\"ID\":\"");
    append_uuid(out, id);
    buffer_append_text(out, "\",\"rawProfile\":\"");
    append_base64(out, pprof->items, pprof->count);
    buffer_append_text(out, "\"}]}]}");
}
