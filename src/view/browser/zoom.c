#include "view/browser/zoom.h"

#include "base/text.h"

#include <inttypes.h>

struct zoom zoom_to_task(const struct analysis *analysis, enum zoom_kind kind, uint32_t thread) {
    const struct thread_facts *facts = &analysis->threads[thread];
    uint32_t latest = kind == ZOOM_PROCESS  ? facts->process
                      : kind == ZOOM_THREAD ? facts->thread
                                            : thread;
    const struct profile_thread *task = &analysis->profile->threads.items[latest];
    if (kind == ZOOM_PROCESS)
        return (struct zoom){kind, task->pid, task->process_start, xstrdup(task->process_name)};
    return (struct zoom){kind, task->tid, task->process_start, xstrdup(task->name)};
}

const struct zoom *zooms_find(const zoom_vec *zooms, enum zoom_kind kind) {
    vec_each (zoom, zooms)
        if (zoom->kind == kind)
            return zoom;
    return NULL;
}

bool zooms_remove(zoom_vec *zooms, enum zoom_kind kind) {
    const struct zoom *zoom = zooms_find(zooms, kind);
    if (!zoom)
        return false;
    size_t index = (size_t)(zoom - zooms->items);
    free(zoom->name);
    vec_remove(zooms, index, 1);
    return true;
}

void zooms_add(zoom_vec *zooms, struct zoom zoom) {
    zooms_remove(zooms, zoom.kind);
    if (zoom.kind == ZOOM_KERNEL || zoom.kind == ZOOM_USER)
        zooms_remove(zooms, zoom.kind == ZOOM_KERNEL ? ZOOM_USER : ZOOM_KERNEL);
    vec_push(zooms, zoom);
}

void zooms_free(zoom_vec *zooms) {
    vec_each (zoom, zooms)
        free(zoom->name);
    vec_free(zooms);
}

static bool keeps_cell(const struct zoom *zoom, const struct profile_thread *thread,
                       const struct cell *cell) {
    switch (zoom->kind) {
    case ZOOM_COMMAND:
        return text_equal(thread->name, zoom->name);
    case ZOOM_PROCESS:
        return thread->pid == zoom->number && thread->process_start == zoom->process_start;
    case ZOOM_THREAD:
        return thread->tid == zoom->number && thread->process_start == zoom->process_start;
    default:
        return zoom->kind != ZOOM_STATE || cell->state == zoom->number;
    }
}

bool zooms_keep_cell(const zoom_vec *zooms, const struct analysis *analysis,
                     const struct cell *cell) {
    vec_each (zoom, zooms)
        if (!keeps_cell(zoom, &analysis->profile->threads.items[cell->thread], cell))
            return false;
    return true;
}

bool zooms_keep_symbol(const zoom_vec *zooms, const struct symbol *symbol) {
    enum zoom_kind other_side = symbol->kind == SYMBOL_KERNEL ? ZOOM_USER : ZOOM_KERNEL;
    vec_each (zoom, zooms)
        if (zoom->kind == other_side ||
            (zoom->kind == ZOOM_MODULE && !text_equal(symbol->module, zoom->name)))
            return false;
    return true;
}

void zooms_describe(const zoom_vec *zooms, struct buffer *out) {
    static const char *const words[] = {
        [ZOOM_COMMAND] = "command ", [ZOOM_PROCESS] = "process ", [ZOOM_THREAD] = "thread ",
        [ZOOM_STATE] = "",           [ZOOM_MODULE] = "module ",   [ZOOM_KERNEL] = "the kernel",
        [ZOOM_USER] = "user code",
    };
    vec_each (zoom, zooms) {
        buffer_printf(out, " > %s%s", words[zoom->kind], zoom->name ? zoom->name : "");
        if (zoom->kind == ZOOM_PROCESS || zoom->kind == ZOOM_THREAD)
            buffer_printf(out, " (%" PRIu64 ")", zoom->number);
    }
}
