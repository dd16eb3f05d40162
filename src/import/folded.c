/* Folded stacks, as Brendan Gregg's stackcollapse scripts and most profilers write them. */
#include "base/intern.h"
#include "base/text.h"
#include "import/folded_line.h"
#include "import/importer.h"
#include "import/text_lines.h"
#include "profile/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

/* Weights are whole numbers, so counts that have fractions are kept in thousandths. */
enum { FRACTION_SCALE = 1000, SUFFIX_SIZE = 4 };

#define WEIGHT_LIMIT 9e18

/* What must be known before the first sample is written. */
struct survey {
    uint64_t stacks, with_two_counts, too_small, first_bad_line;
    double sum;
    bool has_fractions, has_kernel;
    struct error problem;
};

struct folding {
    struct writer *writer;
    uint64_t scale;
    struct allowance *allowance;
    uint32_t thread, stack_count;
    uint32_t objects[CODE_KIND_LIMIT];
    struct intern_table frames;
    text_vec names; /* of the frame in hand: the real function, then what is inlined into it */
    enum code_kind kind;
    struct buffer key;
};

typedef void line_visitor(void *context, uint64_t number, const struct folded_line *line,
                          const struct error *problem);

static bool visit_lines(FILE *input, line_visitor *visit, void *context, struct error *error) {
    struct text_lines lines;
    struct error problem;
    for (text_lines_begin(&lines, input); text_lines_next(&lines);) {
        struct folded_line line;
        enum folded_line_kind kind = folded_line_parse(&lines.line, &line, &problem);
        if (kind != LINE_IGNORED)
            visit(context, lines.number, kind == LINE_STACK ? &line : NULL, &problem);
    }
    vec_free(&lines.line);
    return !ferror(input) || error_system(error, errno, "cannot read it");
}

static void survey_line(void *context, uint64_t number, const struct folded_line *line,
                        const struct error *problem) {
    struct survey *survey = context;
    if (line) {
        survey->stacks++;
        survey->with_two_counts += line->has_second_count;
        survey->too_small += line->count > 0 && line->count * FRACTION_SCALE < 0.5;
        survey->sum += line->count;
        survey->has_fractions |= line->count != floor(line->count);
        survey->has_kernel |= strstr(line->stack, "_[k]") != NULL;
    } else if (!survey->first_bad_line) {
        survey->first_bad_line = number;
        survey->problem = *problem;
    }
}

static uint64_t scale_of(const struct survey *survey) {
    return survey->has_fractions ? FRACTION_SCALE : 1;
}

static bool check_survey(const struct survey *survey, struct error *error) {
    if (survey->first_bad_line)
        return error_set(error, "%sline %" PRIu64 ": %s", survey->stacks ? "" : UNKNOWN_FORMAT ": ",
                         survey->first_bad_line, survey->problem.message);
    if (!survey->stacks)
        return error_set(error, "it holds only blank lines and comments");
    if (survey->stacks > 1 && survey->with_two_counts == survey->stacks)
        return error_set(error, "every line has two counts, as after difffolded.pl: give the two "
                                "original files to 'perch diff'");
    return survey->sum * (double)scale_of(survey) < WEIGHT_LIMIT ||
           error_set(error, "the sum of the counts is too large");
}

/* Cuts off a mark such as "_[k]", and gives its letter, or 0. */
static char take_mark(char *name) {
    size_t size = strlen(name);
    char *mark = name + (size > SUFFIX_SIZE ? size - SUFFIX_SIZE : size);
    if (!text_starts_with(mark, "_[") || !strchr("kji", mark[2]) || mark[3] != ']')
        return 0;
    *mark = '\0';
    return mark[2];
}

static void name_frame(struct folding *folding, uint32_t frame) {
    size_t count = folding->names.count;
    struct profile_location *locations = xcalloc(count, sizeof *locations);
    /* Whoever folded the stacks chose these names: they are not shortened again. */
    for (size_t i = 0; i < count; i++) {
        const char *name = folding->names.items[count - 1 - i];
        locations[i].function = (struct profile_function){name, name};
    }
    writer_name_frame(folding->writer, frame, locations, count);
    free(locations);
}

/* Puts the frame in hand, if there is one, on `stack`. */
static uint32_t push_frame(struct folding *folding, uint32_t stack) {
    if (!folding->names.count)
        return stack;
    folding->key.count = 0;
    vec_each (name, &folding->names)
        buffer_append(&folding->key, *name, strlen(*name) + 1);
    uint32_t number = intern_bytes(&folding->frames, folding->key.items, folding->key.count);
    bool is_new;
    uint32_t frame =
        writer_frame(folding->writer, folding->objects[folding->kind], number, &is_new);
    if (is_new && allowance_take(folding->allowance,
                                 IMPORT_FRAME_COST * folding->names.count + 2 * folding->key.count))
        name_frame(folding, frame);
    folding->names.count = 0;
    stack = writer_stack(folding->writer, stack, frame);
    allowance_take(folding->allowance, stack > folding->stack_count ? IMPORT_STACK_COST : 0);
    folding->stack_count = MAX_OF(folding->stack_count, stack);
    return stack;
}

static uint32_t add_stack(struct folding *folding, char *text) {
    uint32_t stack = 0;
    folding->kind = CODE_NATIVE;
    for (char *rest, *name = strtok_r(text, ";", &rest); name; name = strtok_r(NULL, ";", &rest)) {
        name = folded_trim(name);
        char mark = take_mark(name);
        if (!stack && !folding->names.count && text_equal(name, TRUNCATED_NAME)) {
            stack = writer_stack_root(folding->writer, TRUNCATION_UNKNOWN);
        } else if (*name) {
            if (mark != 'i' || !folding->names.count) {
                stack = push_frame(folding, stack);
                folding->kind = mark == 'k' ? CODE_KERNEL : mark == 'j' ? CODE_JIT : CODE_NATIVE;
            }
            vec_push(&folding->names, name);
        }
    }
    return push_frame(folding, stack);
}

static void write_line(void *context, uint64_t number, const struct folded_line *line,
                       const struct error *problem) {
    struct folding *folding = context;
    uint64_t weight = line ? (uint64_t)round(line->count * (double)folding->scale) : 0;
    if (!weight || folding->allowance->is_spent)
        return;
    struct profile_sample sample = {
        .thread = folding->thread,
        .stack = add_stack(folding, line->stack),
        .cpu = NO_CPU,
        .weight = weight,
        .observations = (uint64_t)ceil(line->count),
    };
    sample.mode = folding->kind == CODE_KERNEL ? MODE_SYSTEM : MODE_USER;
    writer_add_sample(folding->writer, &sample);
}

static void note_too_small(struct writer *writer, uint64_t count) {
    char *note =
        xasprintf("lines whose counts round to no thousandth are left out: %" PRIu64, count);
    writer_set_property(writer, PROPERTY_NOTE, note);
    free(note);
}

static struct folding begin_folding(FILE *output, const struct survey *survey) {
    static const char *const modules[] = {
        [CODE_NATIVE] = "", [CODE_KERNEL] = "[kernel]", [CODE_JIT] = "[jit]"};
    struct folding folding = {writer_new(output, 0, 0), scale_of(survey)};
    writer_set_property(folding.writer, PROPERTY_SAMPLER, "folded");
    if (survey->too_small)
        note_too_small(folding.writer, survey->too_small);
    writer_add_event(folding.writer, &(struct profile_event){
                                         "samples", UNIT_COUNT,
                                         survey->has_kernel ? 0 : EVENT_USER_ONLY, folding.scale});
    folding.thread = writer_thread(folding.writer, &(struct profile_thread){0});
    for (size_t kind = 0; kind < COUNT_OF(modules); kind++)
        folding.objects[kind] = writer_add_object(
            folding.writer, &(struct profile_object){(enum code_kind)kind, .name = modules[kind]});
    return folding;
}

static bool import_folded(FILE *input, const struct import_options *options, FILE *output,
                          struct error *error) {
    struct survey survey = {0};
    if (!visit_lines(input, survey_line, &survey, error) || !check_survey(&survey, error))
        return false;
    struct folding folding = begin_folding(output, &survey);
    folding.allowance = options->allowance;
    bool written = visit_lines(input, write_line, &folding, error) &&
                   allowance_check(options->allowance, error) &&
                   writer_finish(folding.writer, 0, error);
    writer_free(folding.writer);
    intern_table_free(&folding.frames);
    vec_free(&folding.names);
    vec_free(&folding.key);
    return written;
}

static bool is_text(struct cursor head) {
    return text_encoding_of(head) != TEXT_NONE;
}

const struct importer folded_importer = {is_text, import_folded};
