/* libdw is never given a file, only sections in memory. That way location lists and macros, a third
 * of most debug files, are never read or unpacked; .debug_info is read unit by unit; and libdw
 * follows no path that a file names, which could be a FIFO or belong to another root. */
#ifndef PERCH_OBJECT_DWARF_SECTIONS_H
#define PERCH_OBJECT_DWARF_SECTIONS_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/map.h"
#include "object/elf_binary.h"
#include "object/table_cache.h"

#include <elfutils/libdw.h>

enum debug_section {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_LINE,
    DEBUG_LINE_STR,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_CU_INDEX,
    DEBUG_SECTION_COUNT
};

enum debug_role {
    DEBUG_MAIN, /* its units must be asked for with debug_sections_need */
    DEBUG_SUPPLEMENT,
    DEBUG_SPLIT, /* a .dwo or .dwp file */
};

struct debug_sections {
    struct buffer contents[DEBUG_SECTION_COUNT];
    struct cached_table kept[DEBUG_SECTION_COUNT]; /* in place of contents, where it is there */
    const struct binary *file;
    uint64_t info_offset; /* in the file, if only the heads of the units have been read */
    struct map whole_units;
};

/* Whether a file has DWARF at all. Quick. */
bool debug_sections_exist(const struct binary *file);
/* `sections` starts zeroed, and must be freed also on failure. `file` must outlive a DEBUG_MAIN. */
bool debug_sections_read(struct debug_sections *sections, const struct binary *file,
                         enum debug_role role, struct error *error);
/* Reads the rest of the unit that holds `entry`, if that is one of these sections'. */
void debug_sections_need(struct debug_sections *sections, Dwarf_Die *entry);
void debug_sections_free(struct debug_sections *sections);

/* Whole sections or parts of them. */
struct debug_slices {
    struct cursor of[DEBUG_SECTION_COUNT];
};

struct debug_slices debug_sections_slices(const struct debug_sections *sections);

struct debug_reader {
    Elf *elf;
    Dwarf *dwarf;
};

/* The slices must outlive the reader. `like` gives the word size and the machine. */
bool debug_reader_begin(struct debug_reader *reader, const struct debug_slices *slices,
                        const struct binary *like);
/* Accepts a zeroed or failed one. */
void debug_reader_end(struct debug_reader *reader);

#endif
