#include "import/import.h"

#include "import/gzip.h"
#include "os/file.h"
#include "os/file_facts.h"
#include "profile/format.h"

#include <errno.h>

/* Folded stacks have no mark of their own and claim any text, so they come last. */
static const struct importer *const importers[] = {
    &perf_data_importer,
    &capture_importer,
    &pprof_importer,
    &folded_importer,
};

static bool read_head(FILE *file, struct buffer *head, struct error *error) {
    vec_reserve(head, IMPORT_HEAD_SIZE);
    head->count = file_seek(file, 0) ? fread(head->items, 1, IMPORT_HEAD_SIZE, file) : 0;
    return (!ferror(file) && file_seek(file, 0)) || error_system(error, errno, "cannot read it");
}

/* Also an empty or a cut one, about which the reader has more to say. */
static bool is_recording(const struct buffer *head) {
    return !memcmp(head->items, FORMAT_MAGIC, MIN_OF(head->count, (size_t)FORMAT_MAGIC_SIZE));
}

static const struct importer *
importer_for(const struct buffer *head, const struct import_options *options, struct error *error) {
    /* A capture may begin anywhere in a long terminal log. */
    if (options->image)
        return &capture_importer;
    for (size_t i = 0; i < COUNT_OF(importers); i++)
        if (importers[i]->recognises(cursor_over(head->items, head->count)))
            return importers[i];
    error_fill(error, 0, false, UNKNOWN_FORMAT);
    return NULL;
}

/* Puts what `importer` makes of the file in its place. */
static bool convert(FILE **file, const struct importer *importer,
                    const struct import_options *options, struct error *error) {
    FILE *input = *file, *output = importer ? file_open_scratch(error) : NULL;
    if (!output)
        return false;
    bool converted = importer->run(input, options, output, error);
    fclose(input);
    *file = output;
    return converted;
}

static uint64_t size_of(FILE *file) {
    return file_facts_of(fileno(file)).size;
}

/* A recording is compressed already, and gets an allowance of its own by its size. So that the two
 * do not multiply, gzip may have made it only a little smaller. */
static bool unpack(FILE **file, struct buffer *head, const struct import_options *options,
                   struct error *error) {
    if (!convert(file, &gzip_unpacker, options, error) || !read_head(*file, head, error))
        return false;
    if (is_recording(head))
        allowance_take(options->allowance, size_of(*file) * (ALLOWANCE_RATIO / 4));
    return allowance_check(options->allowance, error);
}

FILE *import_as_recording(FILE *input, const char *name, const struct import_options *given,
                          struct error *error) {
    struct allowance allowance = allowance_for(size_of(input));
    struct import_options options = *given;
    options.allowance = &allowance;
    options.written = file_facts_of(fileno(input)).written;
    struct buffer head = {0};
    bool good = read_head(input, &head, error);
    if (good && gzip_unpacker.recognises(cursor_over(head.items, head.count)))
        good = unpack(&input, &head, &options, error);
    if (good && !is_recording(&head))
        good = convert(&input, importer_for(&head, &options, error), &options, error) &&
               read_head(input, &head, error);
    vec_free(&head);
    if (good)
        return input;
    fclose(input);
    error_add_context(error, "%s", name);
    return NULL;
}
