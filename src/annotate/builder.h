/* What the files that build an annotation share. */
#ifndef PERCH_ANNOTATE_BUILDER_H
#define PERCH_ANNOTATE_BUILDER_H

#include "annotate/code.h"
#include "annotate/parts.h"
#include "annotate/source.h"

struct builder {
    const struct analysis *analysis;
    const struct annotation_settings *settings;
    struct sources *sources;
    struct annotation *annotation;
    struct map names;   /* the texts of the full names that the symbol stands for */
    struct map summary; /* by file and line: 1 + the index in `hottest` */
    bool noted_missing_source;

    /* The part at hand. */
    const struct part *part;
    struct object_code *code;
};

/* A copy that lasts as long as the annotation. Equal texts have one address. */
const char *builder_text(struct builder *builder, const char *text);
/* The same, for a function's name as the settings show it. */
const char *builder_name(struct builder *builder, const char *full_name);
/* Adds a note unless it is there already. */
PRINTF_LIKE(2, 3) void builder_note(struct builder *builder, const char *format, ...);
struct annotation_line builder_blank_line(enum line_kind kind);
/* The source line `number` of the file of `place`, without costs. */
struct annotation_line builder_source_line(struct builder *builder,
                                           const struct annotation_line *place, uint32_t number);

/* Adds a line for each instruction of the part at hand that belongs to the symbol, with its costs
 * and its place in the source. */
bool list_instructions(struct builder *builder, annotation_line_vec *instructions,
                       struct error *error);
/* For when there is no code: the same for each sampled address, from the recording alone. */
void list_spots(struct builder *builder, annotation_line_vec *instructions);

/* These add the part at hand to the annotation's lines. */
void lay_out_interleaved(struct builder *builder, const annotation_line_vec *instructions);
void lay_out_source(struct builder *builder, annotation_line_vec *instructions);

#endif
