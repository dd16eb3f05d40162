/* A jitdump that grows by one part between looks, with its lines and unwind tables. */
#include "pieces.h"

#include "object/elf_cfi.h"
#include "runtime/jit/dump_details.h"

static void read_details(const struct jitdump *dump, const struct piece *piece) {
    struct arena texts = {0};
    struct source_line line = dump_line_at(dump, piece, piece->start + piece->size / 2, &texts);
    if (line.file)
        fuzz_touch(line.file);
    arena_free(&texts);
    struct binary *table = dump_unwind_table(dump, piece, ARCH_X86_64);
    if (!table)
        return;
    /* libdw reads this byte of some tables, where the sanitizer does not see it. */
    size_t size;
    const uint8_t *image = binary_image(table, &size);
    check(image[size] == 0);
    struct cfi_source *source = elf_cfi_new(table);
    struct cfi_row row;
    source->row(source, piece->start + piece->size / 2, UINT32_MAX, &row);
    source->free(source);
    binary_free(table);
}

void fuzz(struct cursor input) {
    struct jitdump *dump = jitdump_new(fuzz_descriptor((struct cursor){0}), "it", 0);
    while (input.left) {
        fuzz_append(dump->fd, fuzz_next_part(&input));
        jitdump_poll(dump);
    }
    for (size_t i = 0; i < dump->timeline.pieces.count && i < CHECKED_PIECE_LIMIT; i++)
        read_details(dump, dump->timeline.pieces.items[i]);
    check_pieces(&dump->timeline);
    jitdump_free(dump);
}
