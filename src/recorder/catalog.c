#include "recorder/catalog.h"

#include "recorder/name_memo.h"
#include "runtime/runtime.h"

enum { PREFETCH_LIMIT = 32 };

static uint32_t object_of(struct catalog *catalog, struct code *code) {
    if (code->segment != catalog->segment) {
        code->segment = catalog->segment;
        code->object = writer_add_object(catalog->writer, &code->description);
    }
    return code->object;
}

/* A copy with its functions flagged, if this is an interpreter's machinery; else NULL. */
static struct profile_location *
mark_machinery(const struct code *code, const struct profile_location *locations, size_t count) {
    if (!count || code->description.kind != CODE_NATIVE ||
        !runtimes_is_machinery(code->description.name, locations[count - 1].function.name))
        return NULL;
    struct profile_location *marked = xmemdup(locations, count * sizeof *marked);
    for (size_t i = 0; i < count; i++)
        marked[i].function.flags |= FUNCTION_INTERPRETER;
    return marked;
}

/* Callers come back in every segment. Few of a large program's leaves ever do. */
static void name_new_frame(struct catalog *catalog, const struct walk_frame *walked, uint32_t frame,
                           bool is_leaf) {
    struct code *code = walked->code;
    if (code->names &&
        name_memo_write(code->names, walked->offset, catalog->writer, catalog->segment, frame))
        return;
    const struct profile_location *locations = NULL;
    size_t count = code->name(code, walked->offset, &locations);
    struct profile_location *marked = mark_machinery(code, locations, count);
    if (code->names && !is_leaf)
        name_memo_put(code->names, walked->offset, marked ? marked : locations, count);
    writer_name_frame(catalog->writer, frame, marked ? marked : locations, count);
    free(marked);
}

static uint32_t frame_of(struct catalog *catalog, const struct walk_frame *walked, bool is_leaf) {
    bool is_new;
    uint32_t frame = writer_frame(catalog->writer, walked->code->object, walked->offset, &is_new);
    if (is_new && walked->code->name)
        name_new_frame(catalog, walked, frame, is_leaf);
    return frame;
}

static void prefetch_frames(struct catalog *catalog, struct frame_list frames) {
    size_t first = frames.count - MIN_OF(frames.count, PREFETCH_LIMIT);
    for (size_t i = frames.count; i-- > first;)
        writer_prefetch_frame(catalog->writer, object_of(catalog, frames.items[i].code),
                              frames.items[i].offset);
    for (enum memo_stage stage = 0; stage < MEMO_STAGES; stage++)
        for (size_t i = frames.count; i-- > first;)
            if (frames.items[i].code->names)
                name_memo_prefetch(frames.items[i].code->names, frames.items[i].offset, stage);
}

static bool is_in_memo(struct catalog *catalog, const struct stack_memo *memo, size_t depth,
                       const struct walk_frame *walked) {
    return depth < memo->frames.count && memo->frames.items[depth].offset == walked->offset &&
           memo->frames.items[depth].object == object_of(catalog, walked->code);
}

/* Puts `frames` on the first `depth` frames of the memo, and returns the new depth. */
static size_t extend(struct catalog *catalog, struct stack_memo *memo, size_t depth,
                     struct frame_list frames) {
    for (; frames.count && is_in_memo(catalog, memo, depth, &frames.items[frames.count - 1]);
         depth++)
        frames.count--;
    prefetch_frames(catalog, frames);
    for (size_t i = frames.count; i-- > 0; depth++) {
        const struct walk_frame *walked = &frames.items[i];
        uint32_t object = object_of(catalog, walked->code);
        uint32_t callers = depth ? memo->frames.items[depth - 1].stack : memo->root;
        uint32_t stack = writer_stack(catalog->writer, callers, frame_of(catalog, walked, i == 0));
        memo->frames.count = depth;
        vec_push(&memo->frames, (struct memo_frame){walked->offset, object, stack});
    }
    return depth;
}

uint32_t catalog_stack(struct catalog *catalog, struct stack_memo *memo, enum truncation truncation,
                       struct frame_list user, struct frame_list kernel) {
    uint32_t root = writer_stack_root(catalog->writer, truncation);
    if (memo->segment != catalog->segment || memo->root != root)
        memo->frames.count = 0;
    memo->segment = catalog->segment;
    memo->root = root;
    size_t depth = extend(catalog, memo, extend(catalog, memo, 0, user), kernel);
    return depth ? memo->frames.items[depth - 1].stack : root;
}

void catalog_name(struct catalog *catalog, const struct code *code, uint64_t offset,
                  const struct profile_location *locations, size_t count) {
    struct profile_location *marked = mark_machinery(code, locations, count);
    if (code->names)
        name_memo_put(code->names, offset, marked ? marked : locations, count);
    if (code->segment == catalog->segment)
        writer_name_frame(catalog->writer,
                          writer_frame(catalog->writer, code->object, offset, NULL),
                          marked ? marked : locations, count);
    free(marked);
}

void catalog_keep_code(struct catalog *catalog, struct code *code) {
    const struct profile_object *object = &code->description;
    if (code->segment == catalog->segment)
        writer_keep_code(catalog->writer, code->object, object->code_start, object->code,
                         object->code_size);
    else
        object_of(catalog, code);
}
