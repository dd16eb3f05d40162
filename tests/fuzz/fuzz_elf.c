/* An ELF file: its symbols, linkage table, DWARF and unwind tables. */
#include "binaries.h"

void fuzz(struct cursor input) {
    read_binary(input, "/dev/null/it");
}
