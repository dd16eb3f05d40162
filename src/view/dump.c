#include "base/text.h"
#include "os/file.h"
#include "profile/chunk.h"
#include "profile/source.h"
#include "view/page.h"
#include "view/script.h"

#include <inttypes.h>

#define LINE(page, ...) page_print(page, INK_PLAIN, __VA_ARGS__)

void print_script_header(FILE *out, const struct profile *profile) {
    const struct page *page = &(struct page){out};
    LINE(page, "# ========");
    if (profile->segments.count)
        vec_each (property, &profile->segments.items[0].properties)
            LINE(page, "# %s : %s", property->key, property->value);
    vec_each (event, &profile->events)
        LINE(page, "# event : name = %s", event->name);
    LINE(page, "# ========");
    LINE(page, "#");
}

static void dump_chunks(const struct page *page, const struct profile_source *source) {
    struct chunk chunk = {0};
    uint64_t offset = FILE_HEADER_SIZE;
    LINE(page, "FILE %s", source->name);
    file_seek(source->file, offset);
    while (offset < source->usable_size && chunk_read(&chunk, source->file) == CHUNK_READ) {
        LINE(page, "CHUNK %.4s offset=%" PRIu64 " stored=%zu size=%u", (const char *)&chunk.type,
             offset, chunk.stored.count, chunk.body_size);
        offset += CHUNK_HEADER_SIZE + chunk.stored.count;
    }
    chunk_free(&chunk);
}

static void dump_descriptions(const struct page *page, const struct profile *profile) {
    vec_each (segment, &profile->segments) {
        LINE(page, "SEGMENT %td start=%" PRIu64 " end=%" PRIu64 " start_wall=%" PRIu64,
             segment - profile->segments.items, segment->start, segment->end, segment->start_wall);
        vec_each (property, &segment->properties)
            LINE(page, "PROPERTY %s=%s", property->key, property->value);
    }
    vec_each (note, &profile->notes)
        LINE(page, "NOTE %s", *note);
    vec_each (event, &profile->events)
        LINE(page,
             "EVENT %td unit=%d flags=%#x period=%" PRIu64 " frequency=%" PRIu64 " lost=%" PRIu64
             " throttled=%" PRIu64 " total=%" PRIu64 " lost_records=%" PRIu64 " name=%s",
             event - profile->events.items, event->unit, event->flags, event->period,
             event->frequency, event->tallies[TALLY_LOST], event->tallies[TALLY_THROTTLED],
             event->tallies[TALLY_TOTAL], event->tallies[TALLY_LOST_RECORDS], event->name);
    vec_each (thread, &profile->threads)
        LINE(page,
             "THREAD %td segment=%u pid=%u tid=%u process_start=%" PRIu64 " process=%s name=%s",
             thread - profile->threads.items, thread->segment, thread->pid, thread->tid,
             thread->process_start, thread->process_name, thread->name);
}

static void dump_code(const struct page *page, const struct profile *profile) {
    vec_each (object, &profile->objects)
        LINE(page, "OBJECT %td kind=%d arch=%s build_id=%s code_bytes=%zu name=%s path=%s",
             object - profile->objects.items, object->kind, arch_name(object->arch),
             object->build_id, object->code_size, object->name, object->path);
    vec_each (function, &profile->functions)
        LINE(page,
             "FUNCTION %td start=%#" PRIx64 " size=%" PRIu64 " flags=%#x short_name=%s name=%s",
             function - profile->functions.items, function->start, function->size, function->flags,
             function->short_name, function->name);
    vec_each (frame, &profile->frames) {
        LINE(page, "FRAME %td object=%u offset=%#" PRIx64, frame - profile->frames.items,
             frame->object, frame->offset);
        for (uint32_t i = 0; i < frame->place_count; i++)
            LINE(page, "PLACE function=%u line=%u file=%s", frame->places[i].function,
                 frame->places[i].line, frame->places[i].file);
    }
    for (size_t id = 1; id < profile->stacks.count; id++)
        LINE(page, "STACK %zu callers=%u frame=%u", id, profile->stacks.items[id].callers,
             profile->stacks.items[id].frame);
}

static void dump_sample(void *context, const struct profile_sample *sample) {
    struct buffer payload = {0};
    buffer_append_hex(&payload, sample->payload, sample->payload_size);
    LINE(context,
         "SAMPLE time=%" PRIu64
         " event=%u thread=%u stack=%u cpu=%d state=%s mode=%d weight=%" PRIu64
         " observations=%" PRIu64 " exact=%d payload=%s",
         sample->time, sample->event, sample->thread, sample->stack, sample->cpu,
         thread_state_name(sample->state), sample->mode, sample->weight, sample->observations,
         sample->exact, buffer_text(&payload));
    vec_free(&payload);
}

void print_dump(FILE *out, struct profile *profile) {
    struct page page = {out};
    vec_each (source, &profile->sources)
        dump_chunks(&page, source);
    dump_descriptions(&page, profile);
    dump_code(&page, profile);
    profile_scan(profile, dump_sample, &page);
}
