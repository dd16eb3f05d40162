/* Lines are told apart by their words, not their columns, which editors and mail change. */
#include "import/capture/map_listing.h"

#include "base/text.h"
#include "import/text_lines.h"

#include <ctype.h>
#include <errno.h>

#define BLANKS " \t"

enum dialect { DIALECT_NM, DIALECT_GNU, DIALECT_IGNORED, DIALECT_LLD };

struct parser {
    struct map_listing *listing;
    struct arena *arena;
    enum dialect dialect;
    const char *wrapped_name; /* of a section whose numbers are on the next line */
    bool in_section, has_load_addresses;
};

static char *skip_blanks(char *text) {
    return text + strspn(text, BLANKS);
}

static char *trim(char *text) {
    for (size_t size = strlen(text); size && isspace((unsigned char)text[size - 1]);)
        text[--size] = '\0';
    return skip_blanks(text);
}

/* Steps over a word that is a hexadecimal number of at least `digits` digits after `prefix`. */
static bool take_hex(char **text, const char *prefix, size_t digits, uint64_t *value) {
    if (!text_starts_with(*text, prefix))
        return false;
    char *start = *text + strlen(prefix);
    size_t size = strspn(start, "0123456789abcdefABCDEF");
    if (size < digits || size > 16 || !strchr(BLANKS, start[size]))
        return false;
    *value = strtoull(start, NULL, 16);
    *text = skip_blanks(start + size);
    return true;
}

static char *take_word(char **text) {
    char *word = *text, *end = word + strcspn(word, BLANKS);
    *text = skip_blanks(end);
    *end = '\0';
    return word;
}

static void add(struct parser *parser, struct listed entry) {
    entry.name = arena_strdup(parser->arena, entry.name ? entry.name : "");
    entry.file = arena_strdup(parser->arena, entry.file ? entry.file : "");
    vec_push(&parser->listing->entries, entry);
}

/* Sections that are not loaded count from address 0, where firmware often has its code. */
static bool may_hold_code(const char *section) {
    static const char *const others[] = {".debug",    ".zdebug", ".comment",  ".ARM.",   ".riscv.",
                                         ".stab",     ".note",   ".gnu.attr", ".symtab", ".strtab",
                                         ".shstrtab", ".line",   ".rel",      "*"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts_with(section, others[i]))
            return false;
    return true;
}

static void add_section(struct parser *parser, struct listed section) {
    parser->in_section = section.size && may_hold_code(section.name);
    if (parser->in_section)
        add(parser, section);
}

/* Arm's mapping symbols, "$t" and the like, only tell code from data. */
static void add_symbol(struct parser *parser, struct listed symbol) {
    if (strstr(symbol.name, " = ") || !parser->in_section)
        add(parser, (struct listed){LISTED_BOUNDARY, symbol.start});
    else if (*symbol.name && !strchr("$(", *symbol.name))
        add(parser, symbol);
}

/* "NAME 0xSTART 0xSIZE FILE", of which NAME may have the line before to itself; or "0xSTART NAME".
 */
static void read_gnu_line(struct parser *parser, char *text) {
    struct listed entry = {LISTED_SECTION, .name = parser->wrapped_name};
    parser->wrapped_name = NULL;
    if (!text_starts_with(text, "0x")) {
        entry.name = take_word(&text);
        if (!*text)
            parser->wrapped_name = arena_strdup(parser->arena, entry.name);
    }
    if (!take_hex(&text, "0x", 1, &entry.start))
        return;
    if (!take_hex(&text, "0x", 1, &entry.size)) {
        add_symbol(parser, (struct listed){LISTED_SYMBOL, entry.start, .name = text});
    } else if (entry.name && *text && !text_starts_with(text, "load address")) {
        entry.file = text;
        add_section(parser, entry);
    } else {
        parser->in_section = false;
    }
}

/* "VMA [LMA] SIZE ALIGN", then an output section, "FILE:(SECTION)" or a symbol. */
static void read_lld_line(struct parser *parser, char *text) {
    uint64_t start, size, ignored;
    if (!take_hex(&text, "", 1, &start) ||
        (parser->has_load_addresses && !take_hex(&text, "", 1, &ignored)) ||
        !take_hex(&text, "", 1, &size) || !take_hex(&text, "", 1, &ignored))
        return;
    char *section = strstr(text, ":(");
    if (section && section > text && section[-1] != ':' && text_ends_with(text, ")")) {
        text[strlen(text) - 1] = '\0';
        *section = '\0';
        add_section(parser, (struct listed){LISTED_SECTION, start, size, section + 2, text});
    } else {
        parser->in_section &= *text != '.' || !size;
        add_symbol(parser, (struct listed){LISTED_SYMBOL, start, size, text});
    }
}

/* "ADDRESS [SIZE] TYPE NAME", and after a tab the source line. */
static void read_nm_line(struct parser *parser, char *text) {
    struct listed symbol = {LISTED_SYMBOL};
    if (!take_hex(&text, "", 8, &symbol.start))
        return;
    take_hex(&text, "", 2, &symbol.size);
    const char *type = take_word(&text);
    if (strlen(type) != 1 || !*text || strchr("aNn", *type))
        return;
    text[strcspn(text, "\t")] = '\0';
    symbol.name = text;
    symbol.is_local = *type == 't';
    symbol.is_weak = *type == 'W';
    parser->in_section = strchr("TtW", *type) != NULL;
    add_symbol(parser, symbol);
}

static void change_dialect(struct parser *parser, enum dialect dialect) {
    parser->dialect = dialect;
    parser->listing->entries.count = 0;
}

static void read_line(struct parser *parser, char *text) {
    if (text_starts_with(text, "Linker script and memory map")) {
        change_dialect(parser, DIALECT_GNU);
    } else if (text_starts_with(text, "Cross Reference Table")) {
        parser->dialect = DIALECT_IGNORED;
    } else if (strstr(text, "Align") && strstr(text, "Out") && text_ends_with(text, "Symbol")) {
        change_dialect(parser, DIALECT_LLD);
        parser->has_load_addresses = strstr(text, "LMA") != NULL;
    } else if (parser->dialect == DIALECT_GNU) {
        read_gnu_line(parser, text);
    } else if (parser->dialect == DIALECT_LLD) {
        read_lld_line(parser, text);
    } else if (parser->dialect == DIALECT_NM) {
        read_nm_line(parser, text);
    }
}

bool map_listing_read(struct map_listing *listing, FILE *file, struct arena *arena,
                      struct error *error) {
    struct parser parser = {listing, arena};
    struct text_lines lines;
    for (text_lines_begin(&lines, file); text_lines_next(&lines);) {
        char *text = trim(buffer_text(&lines.line));
        if (*text)
            read_line(&parser, text);
    }
    vec_free(&lines.line);
    listing->is_nm = parser.dialect == DIALECT_NM;
    return !ferror(file) || error_system(error, errno, "cannot read it");
}
