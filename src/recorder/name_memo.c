#include "recorder/name_memo.h"

/* Then it begins again, which forgets the many places that were sampled only once. */
enum { OFFSET_LIMIT = 24000 };

size_t name_memo_get(const struct name_memo *memo, uint64_t offset,
                     const struct profile_location **locations) {
    uint32_t id = (uint32_t)map_get(&memo->by_offset, offset);
    if (!id)
        return 0;
    struct interned answer = intern_key(&memo->answers, id);
    *locations = answer.bytes;
    return answer.size / sizeof **locations;
}

static const char *keep_text(struct name_memo *memo, const char *text) {
    return text && *text ? intern_key(&memo->texts, intern_text(&memo->texts, text)).bytes : "";
}

void name_memo_put(struct name_memo *memo, uint64_t offset,
                   const struct profile_location *locations, size_t count) {
    if (memo->by_offset.count >= OFFSET_LIMIT)
        name_memo_free(memo);
    /* Member by member, so that the padding stays zero and equal answers are kept once. */
    struct profile_location *copies = xcalloc(count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        const struct profile_function *function = &locations[i].function;
        copies[i].function.name = keep_text(memo, function->name);
        copies[i].function.short_name = keep_text(memo, function->short_name);
        copies[i].function.start = function->start;
        copies[i].function.size = function->size;
        copies[i].function.flags = function->flags;
        copies[i].file = keep_text(memo, locations[i].file);
        copies[i].line = locations[i].line;
    }
    map_put(&memo->by_offset, offset, intern_bytes(&memo->answers, copies, count * sizeof *copies));
    free(copies);
}

void name_memo_free(struct name_memo *memo) {
    map_free(&memo->by_offset);
    intern_table_free(&memo->answers);
    intern_table_free(&memo->texts);
}
