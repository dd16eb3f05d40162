#include "recorder/name_memo.h"

#include "profile/format.h"

/* Then it begins again, which forgets the many places that were sampled only once. */
enum { OFFSET_LIMIT = 40000 };

struct link_key {
    struct profile_location location;
    uint64_t outer;
};

void name_memo_prefetch(const struct name_memo *memo, uint64_t offset, enum memo_stage stage) {
    uint64_t id = stage == MEMO_SLOT ? 0 : map_get(&memo->by_offset, offset);
    if (stage == MEMO_SLOT)
        map_prefetch(&memo->by_offset, offset);
    else if (id && stage == MEMO_LINK)
        PREFETCH(&memo->links.items[id - 1]);
    else if (id)
        prefetch(memo->links.items[id - 1].location.function.name);
}

bool name_memo_write(struct name_memo *memo, uint64_t offset, struct writer *writer,
                     uint32_t segment, uint32_t frame) {
    struct written_location chain[INLINE_DEPTH_LIMIT];
    size_t count = 0;
    for (uint32_t id = (uint32_t)map_get(&memo->by_offset, offset); id;) {
        struct memo_link *link = &memo->links.items[id - 1];
        if (link->segment != segment) {
            link->written = writer_location(writer, &link->location);
            link->segment = segment;
        }
        chain[count++] = link->written;
        id = link->outer;
    }
    writer_name_frame_by_ids(writer, frame, chain, count);
    return count;
}

static const char *keep_text(struct name_memo *memo, const char *text) {
    return text && *text ? intern_key(&memo->texts, intern_text(&memo->texts, text)).bytes : "";
}

static uint32_t keep_link(struct name_memo *memo, const struct profile_location *location,
                          uint32_t outer) {
    /* Member by member, so that the padding stays zero and equal links are kept once. */
    struct link_key key;
    memset(&key, 0, sizeof key);
    key.location.function.name = keep_text(memo, location->function.name);
    key.location.function.short_name = keep_text(memo, location->function.short_name);
    key.location.function.start = location->function.start;
    key.location.function.size = location->function.size;
    key.location.function.flags = location->function.flags;
    key.location.file = keep_text(memo, location->file);
    key.location.line = location->line;
    key.outer = outer;
    uint32_t id = intern_bytes(&memo->locations, &key, sizeof key);
    if (id > memo->links.count)
        vec_push(&memo->links, (struct memo_link){.outer = outer, .location = key.location});
    return id;
}

void name_memo_put(struct name_memo *memo, uint64_t offset,
                   const struct profile_location *locations, size_t count) {
    if (memo->by_offset.count >= OFFSET_LIMIT)
        name_memo_free(memo);
    uint32_t id = 0;
    for (size_t depth = 0; depth < MIN_OF(count, (size_t)INLINE_DEPTH_LIMIT); depth++)
        id = keep_link(memo, &locations[count - 1 - depth], id);
    if (id)
        map_put(&memo->by_offset, offset, id);
}

void name_memo_free(struct name_memo *memo) {
    map_free(&memo->by_offset);
    intern_table_free(&memo->locations);
    intern_table_free(&memo->texts);
    vec_free(&memo->links);
}
