/* What a binary and its debug file hold for unwinding and naming. */
#include "base/text.h"
#include "event/checkup.h"
#include "event/find_binary.h"
#include "object/debug_file.h"
#include "object/elf_section.h"

#define USE_DEBUGINFOD "export DEBUGINFOD_URLS=https://debuginfod.elfutils.org/"

struct contents {
    bool unwind_tables, all_symbols, lines;
};

static bool has_section(Elf *elf, const char *name) {
    GElf_Shdr header;
    return elf && elf_section_header(elf, name, &header);
}

static void add_contents(const struct binary *binary, struct contents *contents) {
    Elf *elf = binary ? binary_begin_elf(binary) : NULL;
    bool is_go = has_section(elf, ".gopclntab");
    contents->unwind_tables |=
        is_go || has_section(elf, ".eh_frame") || has_section(elf, ".debug_frame");
    contents->all_symbols |=
        is_go || has_section(elf, ".symtab") || has_section(elf, ".gnu_debugdata");
    contents->lines |= is_go || has_section(elf, ".debug_line") || has_section(elf, ".zdebug_line");
    elf_end(elf);
}

static struct contents read_contents(const struct binary *binary) {
    struct contents contents = {0};
    struct binary *debug = debug_file_open(binary, NULL);
    add_contents(binary, &contents);
    add_contents(debug, &contents);
    binary_free(debug);
    return contents;
}

static bool has_debuginfod(void) {
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && *servers;
}

static void add_debug_finding(struct checkup *checkup, const char *path, struct contents contents,
                              const char *remedy) {
    const char *held = contents.lines         ? "has names and lines"
                       : contents.all_symbols ? "has names, but no lines"
                                              : "has only exported names";
    bool may_fetch = !contents.lines && has_debuginfod();
    struct finding *finding = checkup_add(checkup, "debug information", "%s %s%s", path, held,
                                          may_fetch ? "; debuginfod will be asked for more" : "");
    if (!contents.lines && !may_fetch)
        finding_set_gap(finding,
                        contents.all_symbols
                            ? "no source lines or inlined functions there"
                            : "its inner functions read as offsets, with no source lines",
                        remedy);
}

bool checkup_program(struct checkup *checkup, const char *name, struct error *error) {
    struct binary *binary = find_binary(name, error);
    if (!binary)
        return false;
    const char *path = binary_path(binary);
    struct contents contents = read_contents(binary);
    struct finding *finding = checkup_add(checkup, "unwind tables", "%s has %s", path,
                                          contents.unwind_tables ? "them" : "none");
    if (!contents.unwind_tables)
        finding_set_gap(finding, "stacks through it are cut unless it keeps frame pointers",
                        "build it with -fasynchronous-unwind-tables");
    add_debug_finding(checkup, path, contents,
                      "build it with -g, or install its -dbgsym package, or " USE_DEBUGINFOD);
    binary_free(binary);
    return true;
}

void checkup_c_library(struct checkup *checkup) {
    struct binary *binary = find_binary("libc", NULL);
    if (binary)
        add_debug_finding(checkup, binary_path(binary), read_contents(binary),
                          "sudo apt-get install libc6-dbg");
    binary_free(binary);
}
