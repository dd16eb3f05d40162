#include "os/file_facts.h"
#include "os/output_file.h"

#include <errno.h>

struct output *output_open(const char *path, enum output_kind kind, struct error *error) {
    struct output *output = xcalloc(1, sizeof *output);
    *output = (struct output){.path = xstrdup(path), .kind = kind};
    output->stream = output_file_open(output);
    if (output->stream)
        return output;
    if (output->objection)
        error_fill(error, 0, false, "cannot write %s: %s", path, output->objection);
    else
        error_fill(error, errno, false, "cannot write %s", path);
    output_abandon(output);
    return NULL;
}

FILE *output_stream(const struct output *output) {
    return output->stream;
}

bool output_keep_previous(const char *path, struct error *error) {
    if (!file_facts_at(path).size)
        return true;
    char *old = xasprintf("%s.old", path);
    bool kept = rename(path, old) == 0 ||
                error_system(error, errno, "cannot keep the last recording as %s", old);
    free(old);
    return kept;
}

bool output_publish(struct output *output, struct error *error) {
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return error_system(error, errno ? errno : EIO, "cannot write %s", output->path);
    if (!output->temporary)
        return true;
    if (output->kind == OUTPUT_RECORDING && !output_keep_previous(output->path, error))
        return false;
    if (rename(output->temporary, output->path) != 0)
        return error_system(error, errno, "cannot write %s", output->path);
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

bool output_close(struct output *output, struct error *error) {
    bool written = output_publish(output, error);
    if (fclose(output->stream) != 0 && written)
        written = error_system(error, errno, "cannot write %s", output->path);
    output->stream = NULL;
    output_abandon(output);
    return written;
}

void output_abandon(struct output *output) {
    if (!output)
        return;
    if (output->stream)
        fclose(output->stream);
    if (output->temporary)
        remove(output->temporary);
    free(output->temporary);
    free(output->path);
    free(output);
}
