/* A linker's map or the output of nm, asked for each address that it mentions. */
#include "fuzz.h"

#include "import/capture/linker_map.h"

static void look_up(struct linker_map *map, uint64_t address) {
    struct profile_function function;
    if (!linker_map_find(map, address, &function))
        return;
    fuzz_touch(function.name);
    check(function.flags & FUNCTION_UNNAMED || address - function.start < function.size);
}

void fuzz(struct cursor input) {
    FILE *file = fuzz_file(input);
    struct linker_map map = {0};
    struct error error = {0};
    if (linker_map_read(&map, file, input.left % 2, &error)) {
        map_each (entry, &map.addresses) {
            look_up(&map, entry->key - 1);
            look_up(&map, entry->key);
        }
    } else {
        check(*error.message);
    }
    linker_map_free(&map);
    fclose(file);
}
