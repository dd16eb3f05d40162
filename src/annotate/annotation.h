/* A function's code with the samples at each instruction and source line: a list of lines for a
 * view to draw. Texts come from the profiled program, and are not escaped.
 *
 *   annotator_new -> annotation_build */
#ifndef PERCH_ANNOTATE_ANNOTATION_H
#define PERCH_ANNOTATE_ANNOTATION_H

#include "analysis/selection.h"

/* Zeroed settings give source and assembly in AT&T syntax. */
struct annotation_settings {
    text_vec source_folders; /* where sources may have been moved to */
    const char *prefix;      /* goes before their paths, less this many leading folders: */
    uint64_t prefix_strip;
    bool intel_syntax, no_source, no_assembly;
};

enum line_kind {
    LINE_PART,        /* begins a range of code; `text` is the real function that holds it */
    LINE_FILE,        /* what follows is from `file`, and is of the inlined `function` if any */
    LINE_SOURCE,      /* `text` is "" if the file is not to be had */
    LINE_INSTRUCTION, /* `text` is "(unknown)" and its bytes if it could not be decoded */
    LINE_GAP,         /* something is left out */
};

#define NO_LINE UINT32_MAX

/* No string is NULL. */
struct annotation_line {
    enum line_kind kind;
    const char *text;
    /* Of an instruction; of a part; of a source line in the listing, the instructions below it. */
    struct cost self;
    struct cost calls; /* likewise: spent in what they call. A recursive call may count often */

    const char *file, *function;
    uint32_t line;      /* 0 if unknown */
    uint32_t call_line; /* of inlined code: the real function's line that leads to it, or 0 */
    bool doubtful;      /* the file is newer than the binary, and may not be what was compiled */

    uint64_t address; /* of an instruction or a part */
    uint64_t size;
    const uint8_t *bytes;    /* of an instruction */
    const char *target;      /* the name of what it calls or jumps to */
    uint64_t target_address; /* 0 unless it is a direct call or jump */
    uint32_t target_line;    /* the index of that instruction in `lines`, or NO_LINE */
    bool is_target;
};

typedef VEC(struct annotation_line) annotation_line_vec;

struct annotation {
    uint32_t symbol;
    /* Samples in the function's code, with what is inlined into it. Shares are shares of this. */
    struct cost self;
    annotation_line_vec lines;
    /* The sampled source lines, each once; or the instructions, where no lines are known. */
    annotation_line_vec hottest;
    text_vec notes; /* what is missing or doubtful, and why */

    struct intern_table texts;
    struct arena arena;
};

/* Keeps binaries and sources open from one annotation to the next. */
struct annotator;

/* The arguments must outlast it, and it the annotations. The settings may change between them. */
struct annotator *annotator_new(const struct analysis *analysis,
                                const struct annotation_settings *settings);
/* Accepts NULL. */
void annotator_free(struct annotator *annotator);

/* Fails if there is neither code nor a source line to show. */
struct annotation *annotation_build(struct annotator *annotator, const cell_vec *cells,
                                    uint32_t symbol, struct error *error);
/* Accepts NULL. */
void annotation_free(struct annotation *annotation);

#endif
