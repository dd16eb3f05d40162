/* Captures from the firmware library, as recordings. */
#include "base/text.h"
#include "base/units.h"
#include "import/capture/callers.h"
#include "import/importer.h"

#include <inttypes.h>

#define IDLE "[idle]"

struct conversion {
    const struct capture *capture;
    struct image *image;
    struct writer *writer;
    struct callers callers;
    bool unwinds;
    uint32_t object, idle_stack;
    uint64_t read[CAPTURE_TIME_COUNT], outside_functions;
};

PRINTF_LIKE(2, 3) static void note(struct conversion *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    writer_set_property(self->writer, PROPERTY_NOTE, text);
    free(text);
}

static uint32_t push(struct conversion *self, uint32_t stack, uint64_t address) {
    bool is_new;
    uint32_t frame = writer_frame(self->writer, self->object, address, &is_new);
    if (is_new)
        image_name_frame(self->image, self->writer, frame, address);
    return writer_stack(self->writer, stack, frame);
}

/* What the target found by itself: the pc, under the user function that made the system call. */
static uint32_t plain_stack(struct conversion *self, const struct capture_place *place,
                            enum truncation reason) {
    uint32_t stack = writer_stack_root(self->writer, reason);
    if (place->caller)
        stack = push(self, stack, image_code_address(self->image, place->caller) - 1);
    return push(self, stack, place->pc);
}

static bool walk_passes(const struct walk *walk, uint64_t address) {
    vec_each (frame, &walk->frames)
        if (frame->offset - address <= 1)
            return true;
    return false;
}

static uint32_t unwound_stack(struct conversion *self, const struct capture_place *place) {
    const struct walk *walk = &self->callers.walk;
    enum truncation reason = callers_walk(&self->callers, place);
    uint32_t call = image_code_address(self->image, place->caller) - 1;
    if (!walk->frames.count || (reason && place->caller && !walk_passes(walk, call)))
        return plain_stack(self, place, reason);
    uint32_t stack = writer_stack_root(self->writer, reason);
    /* Within a trap, the walk began just after the instruction that made it. */
    bool is_trap = place->pc != place->frame_pc;
    for (size_t i = walk->frames.count; i-- > 0;)
        stack = push(self, stack, walk->frames.items[i].offset - (is_trap && !i));
    return is_trap ? push(self, stack, place->pc) : stack;
}

/* Under the name of the kernel function that spins, idle time would look like work. */
static uint32_t idle_stack(struct conversion *self) {
    if (!self->idle_stack) {
        uint32_t object =
            writer_add_object(self->writer, &(struct profile_object){CODE_NATIVE, .name = IDLE});
        uint32_t frame = writer_frame(self->writer, object, 0, NULL);
        writer_name_frame(self->writer, frame, &(struct profile_location){{IDLE, IDLE}}, 1);
        self->idle_stack = writer_stack(self->writer, 0, frame);
    }
    return self->idle_stack;
}

static uint32_t stack_of(struct conversion *self, const struct capture_place *place) {
    if (place->mode == PERCH_MODE_IDLE)
        return idle_stack(self);
    if (!self->unwinds)
        return plain_stack(self, place, TRUNCATION_NONE);
    return place->sp ? unwound_stack(self, place) : plain_stack(self, place, TRUNCATION_NO_STACK);
}

static uint32_t thread_of(struct conversion *self, uint32_t id) {
    const struct capture_task *task = &self->capture->tasks[id];
    struct profile_function entry = {0};
    char numbered[32];
    snprintf(numbered, sizeof numbered, "task %" PRIu32, id);
    const char *name = !id ? "idle" : id == CAPTURE_TASK_COUNT - 1 ? "other tasks" : numbered;
    if (*task->name)
        name = task->name;
    else if (task->entry &&
             image_function(self->image, image_code_address(self->image, task->entry), &entry) &&
             !(entry.flags & FUNCTION_UNNAMED))
        name = entry.name;
    return writer_thread(
        self->writer,
        &(struct profile_thread){.pid = 1, .tid = id, .name = name, .process_name = "firmware"});
}

static bool is_in_known_function(struct conversion *self, uint32_t address) {
    struct profile_function function;
    return image_function(self->image, address, &function) && !(function.flags & FUNCTION_UNNAMED);
}

static void write_place(struct conversion *self, const struct capture_place *place) {
    static const enum cpu_mode modes[] = {MODE_USER, MODE_SYSTEM, MODE_INTERRUPT, MODE_IDLE};
    static const enum thread_state states[] = {STATE_RUNNING, STATE_RUNNING, STATE_RUNNABLE,
                                               STATE_WAITING};
    struct profile_sample sample = {
        .thread = thread_of(self, place->task),
        .stack = stack_of(self, place),
        .state = states[place->state],
        .mode = modes[place->mode],
        .cpu = NO_CPU,
        .weight = (uint64_t)place->count * self->capture->setup.period,
        .observations = place->count,
    };
    for (sample.event = 0; sample.event < CAPTURE_TIME_COUNT; sample.event++) {
        if (capture_place_counts_as(place, sample.event)) {
            writer_add_sample(self->writer, &sample);
            self->read[sample.event] += place->count;
        }
    }
    if (place->mode != PERCH_MODE_IDLE && !is_in_known_function(self, place->pc))
        self->outside_functions += place->count;
}

static bool has_real_time(const struct capture *capture) {
    vec_each (place, &capture->places)
        if (capture_place_counts_as(place, CAPTURE_REAL))
            return true;
    return false;
}

static void write_samples(struct conversion *self) {
    const struct capture *capture = self->capture;
    static const char *const names[] = {"cpu-clock", "wall-clock"};
    uint32_t period = capture->setup.period, events = 1 + has_real_time(capture);
    for (uint32_t event = 0; event < events; event++)
        writer_add_event(self->writer,
                         &(struct profile_event){names[event], UNIT_NANOSECONDS,
                                                 event == CAPTURE_REAL ? EVENT_WALL : 0, period,
                                                 (SECOND + period / 2) / period});
    vec_each (place, &capture->places)
        if (place->count)
            write_place(self, place);
    for (uint32_t event = 0; event < events; event++)
        if (capture->taken[event] > self->read[event])
            writer_add_tally(self->writer, event, TALLY_LOST,
                             capture->taken[event] - self->read[event]);
}

static void note_losses(struct conversion *self) {
    const struct capture *capture = self->capture;
    if (capture->missing_frames)
        note(self, "%" PRIu64 " of the capture's %" PRIu64 " frames %s damaged or missing",
             capture->missing_frames, capture->missing_frames + capture->frames,
             capture->missing_frames == 1 ? "is" : "are");
    if (capture->is_cut)
        note(self, "the capture is cut short: the end of a save is missing");
    if (capture->dropped)
        note(self,
             "the target dropped %" PRIu64 " samples while its table was full or being saved, "
             "which bends the shares: give it more memory, or set PERCH_FLUSH_WHEN_FULL",
             capture->dropped);
    if (capture->runs > 1)
        note(self, "the file holds %" PRIu64 " runs, which are added up", capture->runs);
    if (capture->other_runs)
        note(self, "earlier runs of another build or sampling period are left out: %" PRIu64,
             capture->other_runs);
}

static void note_names(struct conversion *self, const char *misfit) {
    const char *path = self->image->path;
    if (!path)
        note(self, "the capture holds only addresses: name them with 'perch import --image "
                   "ELF_OR_MAP'");
    else if (misfit)
        note(self, "warning: %s does not fit the capture (%s), so names may be wrong", path,
             misfit);
    else if (!self->image->binary && self->outside_functions)
        note(self,
             "%" PRIu64 " samples are in code whose functions the map does not bound, and go to "
             "object files: use the ELF file, or build with -ffunction-sections",
             self->outside_functions);
    if (path && !self->image->binary && self->capture->words.count)
        note(self, "callers are left out: unwinding the stack snapshots takes the ELF file");
}

static bool convert(const struct capture *capture, struct image *image, FILE *output,
                    struct error *error) {
    struct conversion self = {capture, image, writer_new(output, 0, 0)};
    writer_set_property(self.writer, PROPERTY_SAMPLER, "firmware");
    writer_set_property(self.writer, PROPERTY_ARCH, arch_name(image->arch));
    self.object = image_add_object(image, self.writer);
    self.unwinds = image->binary && capture->words.count;
    if (self.unwinds)
        callers_begin(&self.callers, image, capture);
    write_samples(&self);
    note_names(&self, image_misfit(image, &capture->setup));
    note_losses(&self);
    bool written = writer_finish(self.writer, 0, error);
    callers_free(&self.callers);
    writer_free(self.writer);
    return written;
}

static bool import_capture(FILE *input, const struct import_options *options, FILE *output,
                           struct error *error) {
    struct capture capture = {0};
    struct image image = {0};
    bool converted = capture_read(input, &capture, error) &&
                     image_open(&image, options->image, capture_arch(&capture), error) &&
                     convert(&capture, &image, output, error);
    image_free(&image);
    capture_release(&capture);
    return converted;
}

const struct importer capture_importer = {capture_frames_are_in, import_capture};
