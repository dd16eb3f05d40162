#include "analysis/blend.h"

#include "base/intern.h"

#define HASH_OF(...) hash_bytes((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static uint64_t hash_text(const char *text) {
    return hash_bytes(text, strlen(text));
}

static void hash_names(struct blend_source *source) {
    const struct profile *profile = source->profile;
    vec_each (thread, &profile->threads)
        source->threads[thread - profile->threads.items] =
            HASH_OF(thread->pid, thread->tid, thread->process_start, hash_text(thread->name),
                    hash_text(thread->process_name));
    vec_each (object, &profile->objects)
        source->objects[object - profile->objects.items] =
            HASH_OF(object->kind, hash_text(object->name), hash_text(object->path),
                    hash_text(object->build_id), object->code_start,
                    object->code_size ? hash_bytes(object->code, object->code_size) : 0);
    vec_each (function, &profile->functions)
        source->functions[function - profile->functions.items] =
            HASH_OF(hash_text(function->name), hash_text(function->short_name), function->start,
                    function->size, function->flags);
}

static uint64_t hash_frame(const struct blend_source *source, const struct profile_frame *frame) {
    uint64_t hash = HASH_OF(source->objects[frame->object], frame->offset);
    for (uint32_t i = 0; i < frame->place_count; i++)
        hash = HASH_OF(hash, source->functions[frame->places[i].function], frame->places[i].line);
    return hash;
}

struct blend_source blend_source_new(struct profile *profile) {
    struct blend_source source = {
        profile,
        .threads = xcalloc(profile->threads.count + 1, sizeof(uint64_t)),
        .objects = xcalloc(profile->objects.count + 1, sizeof(uint64_t)),
        .functions = xcalloc(profile->functions.count + 1, sizeof(uint64_t)),
        .frames = xcalloc(profile->frames.count + 1, sizeof(uint64_t)),
        .stacks = xcalloc(profile->stacks.count, sizeof(uint64_t)),
    };
    hash_names(&source);
    for (size_t id = 0; id < profile->frames.count; id++)
        source.frames[id] = hash_frame(&source, &profile->frames.items[id]);
    for (size_t id = 1; id < profile->stacks.count; id++) {
        const struct profile_stack *stack = &profile->stacks.items[id];
        source.stacks[id] = HASH_OF(source.stacks[stack->callers], source.frames[stack->frame]);
    }
    return source;
}

void blend_source_free(struct blend_source *source) {
    profile_free(source->profile);
    free(source->threads);
    free(source->objects);
    free(source->functions);
    free(source->frames);
    free(source->stacks);
}

/* `count` itself for a thing that is new, and is the caller's to add. */
static uint32_t id_for(struct map *ids, uint64_t hash, size_t count) {
    return (uint32_t)map_get_or_put(ids, hash, count + 1) - 1;
}

uint32_t blend_thread(struct blend *blend, const struct blend_source *source, uint32_t thread) {
    struct profile *profile = blend->profile;
    uint32_t id = id_for(&blend->threads, source->threads[thread], profile->threads.count);
    if (id == profile->threads.count)
        vec_push(&profile->threads, source->profile->threads.items[thread]);
    return id;
}

static uint32_t blend_object(struct blend *blend, const struct blend_source *source,
                             uint32_t object) {
    struct profile *profile = blend->profile;
    uint32_t id = id_for(&blend->objects, source->objects[object], profile->objects.count);
    if (id == profile->objects.count)
        vec_push(&profile->objects, source->profile->objects.items[object]);
    return id;
}

static uint32_t blend_function(struct blend *blend, const struct blend_source *source,
                               uint32_t function) {
    struct profile *profile = blend->profile;
    uint32_t id = id_for(&blend->functions, source->functions[function], profile->functions.count);
    if (id == profile->functions.count)
        vec_push(&profile->functions, source->profile->functions.items[function]);
    return id;
}

static uint32_t blend_frame(struct blend *blend, const struct blend_source *source,
                            uint32_t frame) {
    struct profile *profile = blend->profile;
    uint32_t id = id_for(&blend->frames, source->frames[frame], profile->frames.count);
    if (id < profile->frames.count)
        return id;
    struct profile_frame copy = source->profile->frames.items[frame];
    struct profile_place *places =
        arena_copy(&profile->arena, copy.places, copy.place_count * sizeof *places);
    for (uint32_t i = 0; i < copy.place_count; i++)
        places[i].function = blend_function(blend, source, places[i].function);
    copy.places = places;
    copy.object = blend_object(blend, source, copy.object);
    vec_push(&profile->frames, copy);
    return id;
}

uint32_t blend_stack(struct blend *blend, const struct blend_source *source, uint32_t stack) {
    const struct profile_stack *stacks = source->profile->stacks.items;
    uint32_t id = 0;
    for (; stack && !(id = (uint32_t)map_get(&blend->stacks, source->stacks[stack]));
         stack = stacks[stack].callers)
        vec_push(&blend->pending, stack);
    while (blend->pending.count) {
        stack = blend->pending.items[--blend->pending.count];
        struct profile_stack copy = stacks[stack];
        copy.callers = id;
        copy.frame = blend_frame(blend, source, copy.frame);
        id = (uint32_t)blend->profile->stacks.count;
        vec_push(&blend->profile->stacks, copy);
        map_put(&blend->stacks, source->stacks[stack], id);
    }
    return id;
}

void blend_finish(struct blend *blend) {
    map_free(&blend->threads);
    map_free(&blend->objects);
    map_free(&blend->functions);
    map_free(&blend->frames);
    map_free(&blend->stacks);
    vec_free(&blend->pending);
}
