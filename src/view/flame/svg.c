/* A picture without a script, so that it shows wherever an image does. */
#include "base/text.h"
#include "view/cells.h"
#include "view/escape.h"
#include "view/flame/document.h"
#include "view/number.h"

enum { MARGIN = 12, ROW_HEIGHT = 17, LINE_HEIGHT = 18, DEPTH_LIMIT = 400, SHADES = 3 };

#define FIRST_WIDE_CHARACTER 0x1100
#define CHARACTER_WIDTH 6.7
#define THINNEST 0.3

enum paint { NATIVE, INLINED, KERNEL, JIT, WAITING, OTHER, PAINT_COUNT };

static const struct {
    const char *name;
    int hue, saturation, lightness;
} paints[PAINT_COUNT] = {
    {"native", 24, 92, 73}, {"inlined", 50, 88, 80},  {"kernel", 272, 58, 80},
    {"JIT", 135, 44, 70},   {"waiting", 212, 74, 81}, {"other", 220, 8, 80},
};

struct box {
    uint32_t node, depth;
    uint64_t left; /* in weight */
};

struct picture {
    FILE *out;
    const struct selection *selection;
    const struct flame_options *options;
    struct flame_graph graph;
    VEC(struct box) boxes;
    double scale; /* pixels for each unit of weight */
    uint32_t rows;
    bool is_cut, uses[PAINT_COUNT];
    struct buffer text, fitted, escaped;
};

/* Before the weights are summed. */
static void invert(struct flame_graph *graph) {
    struct flame_graph inverted = {0};
    vec_resize(&inverted.nodes, 1);
    const struct flame_node *nodes = graph->nodes.items;
    for (uint32_t leaf = 1; leaf < graph->nodes.count; leaf++) {
        uint32_t end = 0, depth = 0;
        for (uint32_t id = leaf; nodes[leaf].weight && id && depth++ <= DEPTH_LIMIT;
             id = nodes[id].parent)
            end = flame_graph_child(&inverted, end, nodes[id].place, nodes[id].inlined);
        inverted.nodes.items[end].weight += nodes[leaf].weight;
        inverted.nodes.items[end].off_cpu += nodes[leaf].off_cpu;
    }
    vec_free(&graph->nodes);
    graph->nodes = inverted.nodes;
    map_free(&inverted.children);
}

struct sibling {
    uint32_t node, parent;
    uint64_t weight;
};

static int by_parent_then_weight(const void *left, const void *right) {
    const struct sibling *a = left, *b = right;
    if (a->parent != b->parent)
        return ORDER_OF(a->parent, b->parent);
    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight) : ORDER_OF(a->node, b->node);
}

/* A parent has a lower id, so it is placed before its children. */
static void lay_out(struct picture *picture) {
    const struct flame_graph *graph = &picture->graph;
    VEC(struct sibling) wide = {0};
    for (uint32_t id = 1; id < graph->nodes.count; id++) {
        const struct flame_node *node = &graph->nodes.items[id];
        if ((double)node->weight * picture->scale >= THINNEST)
            vec_push(&wide, (struct sibling){id, node->parent, node->weight});
    }
    vec_sort(&wide, by_parent_then_weight);
    struct box *next_child = xcalloc(graph->nodes.count, sizeof *next_child);
    vec_each (sibling, &wide) {
        struct box *box = &next_child[sibling->parent];
        next_child[sibling->node] = (struct box){0, box->depth + 1, box->left};
        picture->is_cut |= box->depth >= DEPTH_LIMIT;
        if (box->depth < DEPTH_LIMIT) {
            vec_push(&picture->boxes, (struct box){sibling->node, box->depth, box->left});
            picture->rows = MAX_OF(picture->rows, box->depth + 1);
        }
        box->left += sibling->weight;
    }
    free(next_child);
    vec_free(&wide);
}

/* In about `width` columns, with an ellipsis for the rest. Lasts until the next call. */
static const char *escaped(struct picture *picture, const char *text, size_t width) {
    struct buffer *fitted = &picture->fitted;
    fitted->count = picture->escaped.count = 0;
    buffer_append_printable(fitted, text);
    const char *printable = buffer_text(fitted);
    if (text_width(printable) > width) {
        uint32_t c = 0;
        fitted->count = 0;
        for (size_t used = 1; used < width && printable[fitted->count];
             used += c < FIRST_WIDE_CHARACTER ? 1 : 2)
            fitted->count += utf8_decode(printable + fitted->count, &c);
        buffer_append_text(fitted, "…");
    }
    append_xml_text(&picture->escaped, buffer_text(fitted));
    return buffer_text(&picture->escaped);
}

static enum paint paint_of(const struct flame_node *node, const struct symbol *symbol) {
    if (symbol->kind > SYMBOL_JIT)
        return OTHER;
    if (node->off_cpu > node->weight / 2)
        return WAITING;
    if (node->inlined)
        return INLINED;
    return symbol->kind == SYMBOL_KERNEL ? KERNEL : symbol->kind == SYMBOL_JIT ? JIT : NATIVE;
}

static const char *description_of(struct picture *picture, const struct flame_node *node,
                                  const struct symbol *symbol) {
    const struct profile_event *event = picture->selection->event;
    double weight = (double)node->weight;
    picture->text.count = 0;
    append_symbol(&picture->text, symbol, node->inlined);
    buffer_printf(&picture->text, "%s%s (%s, %s)", *symbol->module ? " in " : "", symbol->module,
                  event->unit == UNIT_COUNT && event->period
                      ? format_count(weight / (double)event->period).text
                      : format_amount(weight, event->unit).text,
                  format_percent(percent_of(weight, (double)picture->selection->base.weight)).text);
    return escaped(picture, buffer_text(&picture->text), 1000);
}

static void write_box(struct picture *picture, const struct box *box, unsigned top) {
    const struct flame_graph *graph = &picture->graph;
    const struct flame_node *node = &graph->nodes.items[box->node];
    const struct symbol *symbol =
        &graph->functions.items[graph->places.items[node->place].function].symbol;
    enum paint paint = paint_of(node, symbol);
    picture->uses[paint] = true;
    double x = MARGIN + (double)box->left * picture->scale,
           width = (double)node->weight * picture->scale;
    unsigned y = top + ROW_HEIGHT * (picture->options->inverted ? box->depth
                                                                : picture->rows - 1 - box->depth);
    fprintf(picture->out,
            "<g><title>%s</title><rect class=\"%s%u\" x=\"%.1f\" y=\"%u\" width=\"%.1f\" "
            "height=\"%d\" rx=\"2\"/>",
            description_of(picture, node, symbol), paints[paint].name,
            (unsigned)(hash_bytes(symbol->name, strlen(symbol->name)) % SHADES), x, y,
            width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    if (width > 4 * CHARACTER_WIDTH + 6)
        fprintf(picture->out, "<text class=\"name\" x=\"%.1f\" y=\"%u\">%s</text>", x + 3, y + 12,
                escaped(picture, symbol->name, (size_t)((width - 6) / CHARACTER_WIDTH)));
    fputs("</g>\n", picture->out);
}

static void write_style(FILE *out) {
    fputs("<style>\n"
          "text{font:12px system-ui,sans-serif;fill:#59636e}.paper{fill:#fff}\n"
          ".heading{font-size:16px;font-weight:600;fill:#1f2328}g:hover rect{stroke:#1f2328}\n"
          ".name{font:11px ui-monospace,Menlo,Consolas,monospace;fill:#1f2328}\n"
          "@media(prefers-color-scheme:dark){.paper{fill:#14171c}text{fill:#9aa4b0}"
          ".heading{fill:#e8ecf1}g:hover rect{stroke:#fff}}\n",
          out);
    for (int paint = 0; paint < PAINT_COUNT; paint++)
        for (int shade = 0; shade < SHADES; shade++)
            fprintf(out, ".%s%d{fill:hsl(%d,%d%%,%d%%)}\n", paints[paint].name, shade,
                    paints[paint].hue + 2 * (shade - 1), paints[paint].saturation,
                    paints[paint].lightness + 2 * (shade - 1));
    fputs("</style>\n", out);
}

static void write_legend(const struct picture *picture, unsigned y) {
    unsigned x = MARGIN;
    for (int paint = 0; paint < PAINT_COUNT; paint++) {
        if (!picture->uses[paint])
            continue;
        fprintf(picture->out,
                "<rect class=\"%s1\" x=\"%u\" y=\"%u\" width=\"11\" height=\"11\" rx=\"2\"/>"
                "<text x=\"%u\" y=\"%u\">%s</text>\n",
                paints[paint].name, x, y, x + 16, y + 10, paints[paint].name);
        x += 76;
    }
}

static void write_picture(struct picture *picture, const char *title, const string_vec *sentences) {
    unsigned width = picture->options->width, columns = (width - 2 * MARGIN) * 10 / 62;
    unsigned top = MARGIN + LINE_HEIGHT * (unsigned)(sentences->count + 2),
             legend = top + ROW_HEIGHT * picture->rows + MARGIN, height = legend + 2 * MARGIN;
    fprintf(picture->out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
            "width=\"%u\" height=\"%u\" viewBox=\"0 0 %u %u\">\n",
            width, height, width, height);
    write_style(picture->out);
    fprintf(picture->out,
            "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
            "<text class=\"heading\" x=\"%d\" y=\"%d\">%s</text>\n",
            MARGIN, MARGIN + 15, escaped(picture, title, columns * 2 / 3));
    for (size_t i = 0; i < sentences->count; i++)
        fprintf(picture->out, "<text x=\"%d\" y=\"%zu\">%s</text>\n", MARGIN,
                MARGIN + LINE_HEIGHT * (i + 2), escaped(picture, sentences->items[i], columns));
    vec_each (box, &picture->boxes)
        write_box(picture, box, top);
    write_legend(picture, legend);
    fputs("</svg>\n", picture->out);
}

void write_flame_svg(FILE *out, const struct analysis *analysis, const struct selection *selection,
                     const struct flame_options *options) {
    struct picture picture = {out, selection, options};
    free(flame_graph_add(&picture.graph, &(struct flame_input){analysis, &selection->cells}));
    if (options->inverted)
        invert(&picture.graph);
    flame_graph_sum(&picture.graph);
    picture.scale = (options->width - 2 * MARGIN) / (double)MAX_OF(selection->kept.weight, 1);
    lay_out(&picture);
    string_vec sentences = {0};
    flame_sentences(analysis, selection, &sentences);
    if (picture.is_cut)
        vec_push(&sentences,
                 xasprintf("Only the first %d frames of a stack are drawn.", DEPTH_LIMIT));
    write_picture(&picture, flame_title(analysis->profile, options->title), &sentences);
    string_vec_free(&sentences);
    flame_graph_free(&picture.graph);
    vec_free(&picture.boxes);
    vec_free(&picture.text);
    vec_free(&picture.fitted);
    vec_free(&picture.escaped);
}
