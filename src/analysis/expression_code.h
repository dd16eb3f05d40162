/* What a regular expression is compiled to. */
#ifndef PERCH_ANALYSIS_EXPRESSION_CODE_H
#define PERCH_ANALYSIS_EXPRESSION_CODE_H

#include "analysis/expression.h"
#include "base/vec.h"

#include <ctype.h>

enum operation {
    OP_BYTE,   /* takes one of `bytes` */
    OP_ASSERT, /* goes on if the place is as `anchor` says: one of ^ $ b B < > */
    OP_FORK,   /* goes on, and also `distance` ahead */
    OP_JUMP,
};

/* Distances are relative, so that a stretch of code can be copied. The end of the code is a match.
 */
struct operation_code {
    enum operation operation;
    int distance;
    char anchor;
    uint8_t bytes[32]; /* a bit for each */
};

struct expression {
    VEC(struct operation_code) code;
};

static inline int is_word_byte(int byte) {
    return isalnum(byte) || byte == '_';
}

#endif
