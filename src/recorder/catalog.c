#include "recorder/catalog.h"

#include "runtime/runtime.h"

static uint32_t object_of(struct catalog *catalog, struct code *code) {
    if (code->segment != catalog->segment) {
        code->segment = catalog->segment;
        code->object = writer_add_object(catalog->writer, &code->description);
    }
    return code->object;
}

static void name_frame(struct catalog *catalog, const struct code *code, uint32_t frame,
                       const struct profile_location *locations, size_t count) {
    struct profile_location *marked = NULL;
    if (count && code->description.kind == CODE_NATIVE &&
        runtimes_is_machinery(code->description.name, locations[count - 1].function.name)) {
        marked = xmemdup(locations, count * sizeof *marked);
        for (size_t i = 0; i < count; i++)
            marked[i].function.flags |= FUNCTION_INTERPRETER;
    }
    writer_name_frame(catalog->writer, frame, marked ? marked : locations, count);
    free(marked);
}

static uint32_t frame_of(struct catalog *catalog, const struct walk_frame *walked) {
    bool is_new;
    uint32_t frame = writer_frame(catalog->writer, walked->code->object, walked->offset, &is_new);
    if (is_new && walked->code->name) {
        const struct profile_location *locations = NULL;
        size_t count = walked->code->name(walked->code, walked->offset, &locations);
        name_frame(catalog, walked->code, frame, locations, count);
    }
    return frame;
}

/* Puts `frames` on the first `depth` frames of the memo, and returns the new depth. */
static size_t extend(struct catalog *catalog, struct stack_memo *memo, size_t depth,
                     struct frame_list frames) {
    for (size_t i = frames.count; i-- > 0; depth++) {
        const struct walk_frame *walked = &frames.items[i];
        uint32_t object = object_of(catalog, walked->code);
        if (depth < memo->frames.count && memo->frames.items[depth].offset == walked->offset &&
            memo->frames.items[depth].object == object)
            continue;
        uint32_t callers = depth ? memo->frames.items[depth - 1].stack : memo->root;
        uint32_t stack = writer_stack(catalog->writer, callers, frame_of(catalog, walked));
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
    if (code->segment == catalog->segment)
        name_frame(catalog, code, writer_frame(catalog->writer, code->object, offset, NULL),
                   locations, count);
}

void catalog_keep_code(struct catalog *catalog, struct code *code) {
    const struct profile_object *object = &code->description;
    if (code->segment == catalog->segment)
        writer_keep_code(catalog->writer, code->object, object->code_start, object->code,
                         object->code_size);
    else
        object_of(catalog, code);
}
