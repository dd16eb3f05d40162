/* Folded stacks in any encoding; and gzip, with the choice of an importer for what it holds. */
#include "fuzz.h"

#include "import/gzip.h"
#include "import/import.h"

void fuzz(struct cursor input) {
    if (!gzip_unpacker.recognises(input)) {
        fuzz_import(&folded_importer, input, NULL);
        return;
    }
    FILE *file = import_as_recording(fuzz_file(input), "it", &(struct import_options){0}, NULL);
    if (file)
        fclose(file);
}
