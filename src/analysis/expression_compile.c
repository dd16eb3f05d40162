#include "analysis/expression_code.h"
#include "base/text.h"

enum { MOST_OPERATIONS = 100000, MOST_DEPTH = 100, MOST_REPEATS = 32767, UNBOUNDED = -1 };

struct compiler {
    struct expression *out;
    const char *next;
    int depth;
    struct error *error;
};

static void add_bytes(struct operation_code *code, int first, int last) {
    for (int byte = first; byte <= last; byte++)
        code->bytes[byte / 8] |= (uint8_t)(1 << byte % 8);
}

static void add_kind(struct operation_code *code, int (*is_of_kind)(int)) {
    for (int byte = 0; byte < 0x80; byte++)
        if (is_of_kind(byte))
            add_bytes(code, byte, byte);
}

static void invert(struct operation_code *code) {
    for (size_t i = 0; i < sizeof code->bytes; i++)
        code->bytes[i] ^= 0xff;
}

static bool take(struct compiler *compiler, char wanted) {
    bool is_there = *compiler->next == wanted;
    compiler->next += is_there;
    return is_there;
}

static bool take_class(struct compiler *compiler, struct operation_code *code) {
    static const struct {
        const char *name;
        int (*is_of_kind)(int);
    } classes[] = {
        {"[:alnum:]", isalnum}, {"[:alpha:]", isalpha}, {"[:blank:]", isblank},
        {"[:cntrl:]", iscntrl}, {"[:digit:]", isdigit}, {"[:graph:]", isgraph},
        {"[:lower:]", islower}, {"[:print:]", isprint}, {"[:punct:]", ispunct},
        {"[:space:]", isspace}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (text_starts_with(compiler->next, classes[i].name)) {
            compiler->next += strlen(classes[i].name);
            add_kind(code, classes[i].is_of_kind);
            return true;
        }
    }
    return error_set(compiler->error, "unknown character class");
}

static bool take_bracket(struct compiler *compiler, struct operation_code *code) {
    bool negated = take(compiler, '^');
    do {
        const uint8_t *item = (const uint8_t *)compiler->next;
        if (!*item)
            return error_set(compiler->error, "unmatched [");
        if (*item == '[' && item[1] && strchr(":.=", item[1])) {
            if (!take_class(compiler, code))
                return false;
            continue;
        }
        bool is_range = item[1] == '-' && item[2] && item[2] != ']';
        if (is_range && item[2] < *item)
            return error_set(compiler->error, "a range ends before it begins");
        add_bytes(code, *item, is_range ? item[2] : *item);
        compiler->next += is_range ? 3 : 1;
    } while (!take(compiler, ']'));
    if (negated)
        invert(code);
    return true;
}

static bool take_escape(struct compiler *compiler, struct operation_code *code) {
    uint8_t letter = (uint8_t)*compiler->next;
    if (!letter)
        return error_set(compiler->error, "trailing backslash");
    if (letter >= '1' && letter <= '9')
        return error_set(compiler->error, "back-references are not supported");
    compiler->next++;
    if (strchr("bB<>", letter)) {
        *code = (struct operation_code){OP_ASSERT, .anchor = (char)letter};
    } else if (strchr("wWsS", letter)) {
        add_kind(code, tolower(letter) == 'w' ? is_word_byte : isspace);
        if (isupper(letter))
            invert(code);
    } else {
        add_bytes(code, letter, letter);
    }
    return true;
}

static bool take_single(struct compiler *compiler, struct operation_code *code) {
    uint8_t first = (uint8_t)*compiler->next++;
    if (first == '[')
        return take_bracket(compiler, code);
    if (first == '\\')
        return take_escape(compiler, code);
    if (strchr("*+?{", first))
        return error_set(compiler->error, "nothing to repeat before %c", first);
    if (first == '^' || first == '$')
        *code = (struct operation_code){OP_ASSERT, .anchor = (char)first};
    else
        add_bytes(code, first == '.' ? 1 : first, first == '.' ? 0xff : first);
    return true;
}

static int take_count(struct compiler *compiler, int otherwise) {
    if (!isdigit((uint8_t)*compiler->next))
        return otherwise;
    unsigned long count = strtoul(compiler->next, (char **)&compiler->next, 10);
    return (int)MIN_OF(count, MOST_REPEATS + 1UL);
}

static bool take_bounds(struct compiler *compiler, int *least, int *most) {
    char sign = *compiler->next++;
    *least = sign == '+';
    *most = sign == '?' ? 1 : UNBOUNDED;
    if (sign != '{')
        return true;
    bool is_empty = *compiler->next == '}';
    *least = take_count(compiler, 0);
    *most = take(compiler, ',') ? take_count(compiler, UNBOUNDED) : *least;
    return (!is_empty && take(compiler, '}') && MAX_OF(*least, *most) <= MOST_REPEATS &&
            (*most == UNBOUNDED || *least <= *most)) ||
           error_set(compiler->error, "bad counts in { }");
}

static void emit(struct compiler *compiler, enum operation operation, int distance) {
    vec_push(&compiler->out->code, (struct operation_code){operation, distance});
}

/* Repeats the code from `start` on. */
static bool take_repeat(struct compiler *compiler, size_t start) {
    int least, most, size = (int)(compiler->out->code.count - start);
    if (!take_bounds(compiler, &least, &most))
        return false;
    int copies = most == UNBOUNDED ? least + 1 : most;
    if (start + (uint64_t)copies * (uint64_t)(size + 2) > MOST_OPERATIONS)
        return error_set(compiler->error, "it is too large");
    if (!size)
        return true;
    struct operation_code *body = xmemdup(compiler->out->code.items + start, size * sizeof *body);
    compiler->out->code.count = start;
    for (int copy = 0; copy < copies; copy++) {
        if (copy >= least)
            emit(compiler, OP_FORK, size + 1 + (most == UNBOUNDED));
        for (int i = 0; i < size; i++)
            vec_push(&compiler->out->code, body[i]);
    }
    if (most == UNBOUNDED)
        emit(compiler, OP_JUMP, -size - 1);
    free(body);
    return true;
}

static bool take_alternatives(struct compiler *compiler);

static bool take_group(struct compiler *compiler) {
    if (++compiler->depth > MOST_DEPTH)
        return error_set(compiler->error, "it is nested too deeply");
    if (!take_alternatives(compiler))
        return false;
    compiler->depth--;
    return take(compiler, ')') || error_set(compiler->error, "unmatched (");
}

static bool take_piece(struct compiler *compiler) {
    size_t start = compiler->out->code.count;
    struct operation_code code = {OP_BYTE};
    bool is_group = take(compiler, '(');
    if (!(is_group ? take_group(compiler) : take_single(compiler, &code)))
        return false;
    if (!is_group)
        vec_push(&compiler->out->code, code);
    while (code.operation != OP_ASSERT && *compiler->next && strchr("*+?{", *compiler->next))
        if (!take_repeat(compiler, start))
            return false;
    return true;
}

static bool take_branch(struct compiler *compiler) {
    while (*compiler->next && *compiler->next != '|' &&
           (*compiler->next != ')' || !compiler->depth))
        if (!take_piece(compiler))
            return false;
    return true;
}

static bool take_alternatives(struct compiler *compiler) {
    size_t start = compiler->out->code.count;
    bool taken = take_branch(compiler);
    while (taken && take(compiler, '|')) {
        size_t jump = compiler->out->code.count + 1;
        vec_insert(&compiler->out->code, start,
                   (struct operation_code){OP_FORK, (int)(jump + 1 - start)});
        emit(compiler, OP_JUMP, 0);
        taken = take_branch(compiler);
        compiler->out->code.items[jump].distance = (int)(compiler->out->code.count - jump);
    }
    return taken;
}

struct expression *expression_compile(const char *source, struct error *error) {
    struct compiler compiler = {xcalloc(1, sizeof(struct expression)), source, .error = error};
    if (take_alternatives(&compiler))
        return compiler.out;
    expression_free(compiler.out);
    return NULL;
}

void expression_free(struct expression *expression) {
    if (expression)
        vec_free(&expression->code);
    free(expression);
}
