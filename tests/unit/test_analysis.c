/* Tables and trees of random profiles, held against a count that takes one sample at a time. */
#include "analysis/branch.h"
#include "analysis/histogram.h"
#include "base/text.h"
#include "os/file.h"
#include "profile/writer.h"
#include "unit.h"
#include "view/export.h"
#include "view/info.h"
#include "view/report.h"
#include "view/script.h"
#include "view/summary.h"

enum { FRAMES = 24, PERIOD = 1000, START = 1000000, SAMPLES = 600 };

static void define_frames(struct writer *writer, uint64_t *seed) {
    static const char *const names[] = {"a", "b(int)",        "b(char)", "c",
                                        "d", "e;<\"\x1b\xff", "f.cold",  "f"};
    writer_add_object(writer, &(struct profile_object){CODE_NATIVE, .name = "app"});
    writer_add_object(writer, &(struct profile_object){CODE_KERNEL, .name = "[kernel]"});
    for (uint32_t i = 0; i < FRAMES; i++) {
        struct profile_location places[3];
        size_t count = 1 + next_random(seed) % COUNT_OF(places);
        for (size_t j = 0; j < count; j++) {
            size_t name = next_random(seed) % COUNT_OF(names);
            places[j] = (struct profile_location){
                {names[name]}, name % 2 ? "/mine/x.c" : "/lib/y.c", 1 + i % 3};
        }
        writer_name_frame(writer, writer_frame(writer, i % 4 == 0, i, NULL), places, count);
    }
}

static void write_segment(struct writer *writer, uint64_t *seed) {
    writer_add_event(writer,
                     &(struct profile_event){"wall", UNIT_NANOSECONDS, EVENT_WALL, PERIOD, 1000});
    for (uint32_t tid = 1; tid <= 3; tid++)
        writer_thread(writer, &(struct profile_thread){1, tid, 1, "thread", "app"});
    define_frames(writer, seed);
    for (uint64_t i = 0; i < SAMPLES; i++) {
        struct profile_sample sample = {.thread = i % 3,
                                        .state = i % 5 % STATE_COUNT,
                                        .time = START + i * PERIOD,
                                        .weight = PERIOD * (1 + i % 4),
                                        .observations = 1};
        sample.exact = sample.state != STATE_RUNNING;
        sample.stack = writer_stack_root(writer, i % 50 ? TRUNCATION_NONE : TRUNCATION_BAD_FRAME);
        for (uint64_t depth = 0, end = next_random(seed) % 9; depth < end; depth++)
            sample.stack = writer_stack(writer, sample.stack,
                                        next_random(seed) % MIN_OF(2 + 4 * depth, FRAMES));
        writer_add_sample(writer, &sample);
    }
}

static struct profile *random_profile(uint64_t seed) {
    FILE *file = file_open_scratch(NULL);
    require(file);
    struct writer *writer = writer_new(file, START, 0);
    write_segment(writer, &seed);
    writer_begin_segment(writer, START, 0);
    write_segment(writer, &seed);
    require(writer_finish(writer, START + SAMPLES * PERIOD, NULL));
    writer_free(writer);
    struct profile *profile = profile_new();
    require(profile_add(profile, file, "random", NULL));
    return profile;
}

struct count {
    const struct analysis *analysis;
    uint32_t symbol;
    uint64_t self, total;
    struct map callers, callees; /* of its outermost frame, by symbol */
    u32_vec labels;
};

static uint32_t symbol_at(const struct count *count, size_t depth) {
    return analysis_label(count->analysis, count->labels.items[depth])->symbol;
}

static void add_to(struct map *weights, uint32_t symbol, uint64_t weight) {
    map_put(weights, symbol, map_get(weights, symbol) + weight);
}

static void count_sample(void *context, const struct profile_sample *sample) {
    struct count *count = context;
    analysis_stack(count->analysis, sample->stack, sample->thread, sample->state, &count->labels);
    size_t depth = 0, end = count->labels.count;
    while (depth < end && symbol_at(count, depth) != count->symbol)
        depth++;
    if (depth == end)
        return;
    count->total += sample->weight;
    count->self += symbol_at(count, end - 1) == count->symbol ? sample->weight : 0;
    if (depth)
        add_to(&count->callers, symbol_at(count, depth - 1), sample->weight);
    if (depth + 1 < end)
        add_to(&count->callees, symbol_at(count, depth + 1), sample->weight);
}

static void check_branches(const struct call_tree *tree, enum branch_kind kind,
                           const struct count *count) {
    const struct map *expected = kind == BRANCH_CALLERS ? &count->callers : &count->callees;
    bool *wanted = xcalloc(tree->analysis->names.symbols.count, sizeof *wanted);
    wanted[count->symbol] = true;
    branch_vec tops = {0}, next = {0};
    branches_from_symbols(tree, kind, wanted, &tops);
    require(tops.count == 1);
    assert_int_equal(tops.items[0].total.weight, count->total);
    branch_expand(tree, &tops.items[0], &next);
    assert_int_equal(next.count, expected->count);
    vec_each (branch, &next)
        assert_int_equal(branch->total.weight, map_get(expected, branch->symbol));
    branches_free(&tops);
    branches_free(&next);
    free(wanted);
}

static void check_figures(const struct analysis *analysis, const struct selection *selection) {
    struct histogram table = histogram_build(analysis, &selection->cells, &DEFAULT_SORT_KEYS);
    struct call_tree tree = call_tree_build(analysis, &selection->cells, 0);
    uint64_t selves = 0;
    assert_true(table.rows.count > 2);
    vec_each (row, &table.rows) {
        struct count count = {analysis, analysis_label(analysis, row->label)->symbol};
        analysis_scan(analysis, count_sample, &count);
        assert_int_equal(row->self.weight, count.self);
        assert_int_equal(row->total.weight, count.total);
        check_branches(&tree, BRANCH_CALLERS, &count);
        check_branches(&tree, BRANCH_CALLEES, &count);
        selves += count.self;
        map_free(&count.callers);
        map_free(&count.callees);
        vec_free(&count.labels);
    }
    assert_int_equal(selves, selection->kept.weight);
    assert_int_equal(tree.nodes.items[0].total.weight, selves);
    histogram_free(&table);
    call_tree_free(&tree);
}

/* Also takes every view past the sanitizers. */
static void check_views_stay_text(const struct analysis *analysis,
                                  const selection_vec *selections) {
    FILE *out = file_open_scratch(NULL);
    require(out);
    for (int tree = TREE_NONE; tree <= TREE_CALLERS; tree++) {
        struct report_request request = DEFAULT_REPORT;
        request.tree = tree;
        print_report(&(struct page){out, .width = 40 * (size_t)tree}, analysis, selections,
                     &request);
        write_report_json(out, analysis, selections, &request);
    }
    write_report_csv(out, analysis, selections, &DEFAULT_REPORT);
    write_info_text(out, analysis, selections);
    write_info_json(out, analysis, selections);
    write_folded(out, analysis, selections->items, WEIGHT_SAMPLES);
    write_speedscope(out, analysis, selections->items, WEIGHT_PERIOD, false);
    print_script(out, analysis, NULL, &(struct script_request){0});
    print_dump(out, analysis->profile);
    print_summary(out, analysis->profile);
    rewind(out);
    for (int byte; (byte = getc(out)) != EOF;)
        require(byte != 0x1b && byte != 0xff);
    fclose(out);
    struct buffer gzipped = {0};
    assert_true(
        append_pprof(&gzipped, analysis, selections->items, &(struct pprof_style){0}, NULL) &&
        gzipped.count > 100);
    vec_free(&gzipped);
}

static struct analysis_settings settings_for(unsigned choices) {
    struct analysis_settings settings = {.no_inline = choices & 1, .fold_kernel = choices & 2};
    if (choices & 4)
        vec_push(&settings.hide, "^[ac]$");
    if (choices & 8)
        vec_push(&settings.mine, xstrdup("/mine"));
    if (choices & 16) {
        settings.by = (struct root_frames){{ROOT_STATE, ROOT_THREAD}, 2};
        vec_push(&settings.times, (struct time_range){10.1, 30.2, true});
        vec_push(&settings.times, (struct time_range){30.3, 90, true});
        vec_push(&settings.ignore, "truncated");
    }
    return settings;
}

static void every_combination_of_settings_adds_up(void **state) {
    for (unsigned choices = 0; choices < 32; choices++) {
        struct profile *profile = random_profile(choices);
        struct analysis_settings settings = settings_for(choices);
        struct analysis *analysis = analysis_new(profile, &settings, NULL);
        require(analysis);
        selection_vec selections = {0};
        selections_gather(analysis, DETAIL_THREAD, &selections);
        require(selections.count == 1);
        assert_int_equal(selections.items[0].whole.weight, 5 * SAMPLES * PERIOD);
        check_figures(analysis, selections.items);
        if (choices % 7 == 0)
            check_views_stay_text(analysis, &selections);
        selections_free(&selections);
        analysis_free(analysis);
        analysis_settings_free(&settings);
        profile_free(profile);
    }
}

/* Plain samples are counted in a byte, for one of the first 255 groups on each stack. */
static void many_threads_and_many_samples_keep_their_counts(void **state) {
    enum { THREADS = 300, ROUNDS = 520, SHARED_STACK_THREADS = 3 };
    FILE *file = file_open_scratch(NULL);
    require(file);
    struct writer *writer = writer_new(file, 0, 0);
    writer_add_event(writer, &(struct profile_event){"cpu-clock", UNIT_NANOSECONDS, 0, PERIOD});
    writer_add_object(writer, &(struct profile_object){.name = "app"});
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t tid = 0; tid < THREADS; tid++) {
            uint32_t frame = writer_frame(writer, 0, tid / SHARED_STACK_THREADS, NULL);
            struct profile_sample sample = {
                .thread = writer_thread(writer, &(struct profile_thread){1, tid}),
                .stack = writer_stack(writer, 0, frame),
                .weight = PERIOD};
            if (round >= tid)
                writer_add_sample(writer, &sample);
        }
    }
    require(writer_finish(writer, 0, NULL));
    writer_free(writer);
    struct profile *profile = profile_new();
    require(profile_add(profile, file, "many", NULL));
    struct analysis_settings settings = {0};
    struct analysis *analysis = analysis_new(profile, &settings, NULL);
    require(analysis);
    selection_vec selections = {0};
    selections_gather(analysis, DETAIL_THREAD, &selections);
    require(selections.count == 1 && selections.items[0].cells.count == THREADS);
    vec_each (cell, &selections.items[0].cells) {
        uint64_t samples = ROUNDS - profile->threads.items[cell->thread].tid;
        assert_int_equal(cell->cost.observations, samples);
        assert_int_equal(cell->cost.weight, samples * PERIOD);
        assert_int_equal((uint64_t)cell->cost.variance, samples * PERIOD * PERIOD);
    }
    selections_free(&selections);
    analysis_free(analysis);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_combination_of_settings_adds_up),
        cmocka_unit_test(many_threads_and_many_samples_keep_their_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
