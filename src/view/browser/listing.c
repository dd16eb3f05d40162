#include "view/browser/listing.h"

#include "analysis/interval.h"
#include "base/text.h"
#include "view/annotation.h"
#include "view/browser/grid.h"
#include "view/browser/scroll.h"
#include "view/cells.h"
#include "view/number.h"

#include <inttypes.h>

static const char help[] = "\n"
                           "  ↑ ↓ PgUp PgDn Space Home End   move\n"
                           "  H               the hottest line\n"
                           "  Tab, Shift-Tab  the next and the previous sampled line, by heat\n"
                           "  Enter, →        follow a jump, or open the function that is called\n"
                           "  s               source and assembly, assembly alone, source alone\n"
                           "  o               AT&T or Intel syntax\n"
                           "  p               shares of the function, or of all samples\n"
                           "  / n N           search, next match, previous match\n"
                           "  Esc, ←          back from a jump, or from the function\n"
                           "  q               back from the function\n";

struct listing {
    struct screen *screen;
    struct listing_request request;
    struct annotation_settings *settings;
    struct annotator *annotator;
    struct annotation *annotation;
    struct scroll scroll;
    int_vec widths;
    u32_vec jumps; /* the lines that they were followed from */
    struct buffer search;
    bool global_shares;
    struct error message;
};

static const struct annotation_line *line_at(const struct listing *listing, size_t index) {
    return &listing->annotation->lines.items[index];
}

static void add_share(struct text_table *table, const struct cost *part, const struct cost *whole) {
    if (part->weight) {
        add_share_cells(table, part, whole, true);
    } else {
        text_table_cell(table, INK_PLAIN, "");
        text_table_cell(table, INK_PLAIN, "");
    }
}

static void add_position(struct listing *listing, struct text_table *table, size_t index) {
    const struct annotation_line *line = line_at(listing, index);
    bool is_aimed_at = line_at(listing, listing->scroll.cursor)->target_line == index;
    char text[32] = "";
    if (line->kind == LINE_SOURCE)
        snprintf(text, sizeof text, "%" PRIu32 " ", line->line);
    else if (line->kind == LINE_INSTRUCTION)
        snprintf(text, sizeof text, "%s %" PRIx64 ":",
                 is_aimed_at       ? "→"
                 : line->is_target ? "·"
                                   : " ",
                 line->address);
    text_table_cell(table, is_aimed_at ? INK_BOLD : INK_FAINT, text);
}

static void add_line(struct listing *listing, struct text_table *table, size_t index) {
    static const enum ink inks[] = {[LINE_PART] = INK_YELLOW,
                                    [LINE_FILE] = INK_CYAN,
                                    [LINE_SOURCE] = INK_BOLD,
                                    [LINE_GAP] = INK_FAINT};
    const struct annotation_line *line = line_at(listing, index);
    const struct cost *all = listing->request.base;
    struct buffer text = {0};
    add_share(table, &line->self, listing->global_shares ? all : &listing->annotation->self);
    text_table_cell(table, INK_PLAIN,
                    line->calls.weight ? format_percent(cost_percent(&line->calls, all)).text : "");
    add_position(listing, table, index);
    append_line_text(&text, line);
    text_table_cell(table, inks[line->kind], buffer_text(&text));
    if (line->kind == LINE_INSTRUCTION)
        text_table_lead(table, line->target_line == NO_LINE ? "    "
                               : line->target_line > index  ? "  ↓ "
                                                            : "  ↑ ");
    vec_free(&text);
}

static struct frame draw_heading(const struct listing *listing) {
    const struct symbol *symbol =
        analysis_symbol(listing->request.analysis, listing->request.symbol);
    struct share share = share_of(&listing->annotation->self, listing->request.base);
    struct buffer text = {0};
    append_symbol(&text, symbol, false);
    buffer_printf(&text, " in %s", symbol->module);
    struct frame frame = frame_begin(listing->screen, buffer_text(&text), "annotate");
    text.count = 0;
    buffer_printf(&text, "%s ±%.1f of all samples. Below, self is a share of %s.",
                  format_percent(share.percent).text, share_margin(share),
                  listing->global_shares ? "all, as calls are" : "these, calls of all");
    frame_header(&frame, INK_PLAIN, buffer_text(&text), 1);
    vec_each (note, &listing->annotation->notes)
        frame_header(&frame, INK_YELLOW, *note, 2);
    vec_free(&text);
    return frame;
}

static struct frame draw_lines(void *context) {
    struct listing *listing = context;
    struct frame frame = draw_heading(listing);
    struct text_table table = {0};
    add_share_columns(&table, "self");
    text_table_column(&table, "calls", COLUMN_NUMBER);
    text_table_column(&table, "", COLUMN_NUMBER);
    text_table_column(&table, "", COLUMN_TEXT);
    size_t end =
        scroll_fit(&listing->scroll, listing->annotation->lines.count, grid_height(&frame));
    for (size_t i = listing->scroll.top; i < end; i++)
        add_line(listing, &table, i);
    grid_draw(&frame, &table, listing->scroll.cursor - listing->scroll.top, &listing->widths);
    return frame;
}

static void draw(struct listing *listing) {
    struct frame frame = draw_lines(listing);
    const struct annotation_line *line = line_at(listing, listing->scroll.cursor);
    char *place =
        line->line ? xasprintf("%s:%" PRIu32, path_basename(line->file), line->line) : xstrdup("");
    bool has_message = *listing->message.message;
    frame_status(&frame, has_message ? INK_YELLOW : INK_PLAIN,
                 has_message ? listing->message.message : place,
                 "H hottest  Tab next  s source  Esc back  ? keys");
    *listing->message.message = '\0';
    free(place);
}

static bool is_hotter(const struct listing *listing, size_t a, size_t b) {
    const struct annotation_line *x = line_at(listing, a), *y = line_at(listing, b);
    if (x->self.weight != y->self.weight)
        return x->self.weight > y->self.weight;
    return x->calls.weight != y->calls.weight ? x->calls.weight > y->calls.weight : a < b;
}

/* Source lines count only where no instructions show. */
static bool is_sampled(const struct listing *listing, size_t index) {
    const struct annotation_line *line = line_at(listing, index);
    bool stands_alone =
        line->kind == LINE_SOURCE &&
        (index + 1 == listing->annotation->lines.count || line[1].kind != LINE_INSTRUCTION);
    return (line->kind == LINE_INSTRUCTION || stands_alone) &&
           (line->self.weight || line->calls.weight);
}

/* To the next cooler or hotter line; with `from_end`, or past the last, from the other end. */
static void step_by_heat(struct listing *listing, bool cooler, bool from_end) {
    size_t from = listing->scroll.cursor, next = SIZE_MAX, first = SIZE_MAX;
    from_end |= !is_sampled(listing, from);
    for (size_t i = 0; i < listing->annotation->lines.count; i++) {
        if (!is_sampled(listing, i))
            continue;
        if (first == SIZE_MAX || is_hotter(listing, i, first) == cooler)
            first = i;
        if (!from_end && i != from && is_hotter(listing, from, i) == cooler &&
            (next == SIZE_MAX || is_hotter(listing, i, next) == cooler))
            next = i;
    }
    if (first != SIZE_MAX)
        scroll_jump(&listing->scroll, next != SIZE_MAX ? next : first);
}

static bool build(struct listing *listing, struct error *error) {
    const struct listing_request *request = &listing->request;
    struct annotation *annotation =
        annotation_build(listing->annotator, request->cells, request->symbol, error);
    if (!annotation || !annotation->lines.count) {
        if (annotation)
            error_fill(error, 0, false, "there is nothing of this kind to show");
        annotation_free(annotation);
        return false;
    }
    annotation_free(listing->annotation);
    listing->annotation = annotation;
    listing->widths.count = listing->jumps.count = 0;
    draw_lines(listing);
    step_by_heat(listing, true, true);
    return true;
}

/* A form that has nothing to show is passed over. */
static void change_form(struct listing *listing) {
    struct annotation_settings *settings = listing->settings;
    for (int tries = 0; tries < 3; tries++) {
        bool had_both = !settings->no_source && !settings->no_assembly;
        settings->no_assembly = settings->no_source;
        settings->no_source = had_both;
        if (build(listing, &listing->message))
            break;
    }
}

static void find(struct listing *listing, bool forward) {
    size_t count = listing->annotation->lines.count, index = listing->scroll.cursor;
    struct buffer text = {0};
    bool found = false;
    for (size_t step = 0; step < count && !found; step++) {
        index = (index + (forward ? 1 : count - 1)) % count;
        text.count = 0;
        append_line_text(&text, line_at(listing, index));
        found = strstr(buffer_text(&text), buffer_text(&listing->search));
    }
    if (found)
        scroll_jump(&listing->scroll, index);
    else
        error_fill(&listing->message, 0, false, "no line has '%s'", buffer_text(&listing->search));
    vec_free(&text);
}

static bool run(struct listing listing, struct error *error);

/* By its address too, as a module may have several functions of one name. */
static const struct label *find_callee(const struct listing_request *request,
                                       const struct annotation_line *call) {
    const struct analysis *analysis = request->analysis;
    const char *module = analysis_symbol(analysis, request->symbol)->module;
    vec_each (label, &analysis->names.labels) {
        const struct symbol *symbol = analysis_symbol(analysis, label->symbol);
        if (label->frame != NO_FRAME && symbol->module == module &&
            analysis->profile->functions.items[label->function].start == call->target_address &&
            text_equal(symbol->name, call->target))
            return label;
    }
    return NULL;
}

static void open_callee(struct listing *listing, const struct annotation_line *call) {
    const struct label *label = find_callee(&listing->request, call);
    if (!label) {
        error_fill(&listing->message, 0, false, "%s has no samples", call->target);
        return;
    }
    struct listing callee = {listing->screen, listing->request, listing->settings,
                             listing->annotator};
    callee.request.symbol = label->symbol;
    run(callee, &listing->message);
}

static void follow(struct listing *listing) {
    const struct annotation_line *line = line_at(listing, listing->scroll.cursor);
    if (line->target_line != NO_LINE) {
        vec_push(&listing->jumps, (uint32_t)listing->scroll.cursor);
        scroll_jump(&listing->scroll, line->target_line);
    } else if (line->target_address && *line->target) {
        open_callee(listing, line);
    }
}

static void obey(struct listing *listing, int press) {
    if (press == 'H' || press == '\t' || press == PRESS_BACK_TAB) {
        step_by_heat(listing, press != PRESS_BACK_TAB, press == 'H');
    } else if (press == PRESS_ENTER || press == PRESS_RIGHT) {
        follow(listing);
    } else if (press == 's') {
        change_form(listing);
    } else if (press == 'o') {
        listing->settings->intel_syntax ^= true;
        build(listing, &listing->message);
    } else if (press == 'p') {
        listing->global_shares ^= true;
    } else if (press == '/') {
        listing->search.count = 0;
        if (dialog_prompt("Search: ", &listing->search, draw_lines, listing))
            find(listing, true);
    } else if (press == 'n' || press == 'N') {
        find(listing, press == 'n');
    } else if (press == '?' || press == 'h' || press == PRESS_HELP) {
        dialog_text(listing->screen, "Keys of annotate", help, false);
    } else {
        scroll_move(&listing->scroll, press);
    }
}

static bool run(struct listing listing, struct error *error) {
    bool built = build(&listing, error);
    while (built) {
        draw(&listing);
        int press = screen_wait(listing.screen, -1);
        bool back = press == PRESS_ESCAPE || press == PRESS_LEFT;
        if (press == 'q' || press == PRESS_STOP || (back && !listing.jumps.count))
            break;
        if (back)
            scroll_jump(&listing.scroll, listing.jumps.items[--listing.jumps.count]);
        else
            obey(&listing, press);
    }
    annotation_free(listing.annotation);
    vec_free(&listing.widths);
    vec_free(&listing.jumps);
    vec_free(&listing.search);
    return built;
}

bool listing_show(struct screen *screen, const struct listing_request *request,
                  struct annotation_settings *settings, struct error *error) {
    struct annotator *annotator = annotator_new(request->analysis, settings);
    settings->no_assembly = false; /* the next function may have no source */
    bool shown = run((struct listing){screen, *request, settings, annotator}, error);
    annotator_free(annotator);
    return shown;
}
