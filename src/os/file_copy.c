#include "os/file.h"

bool file_copy_stream(FILE *from, FILE *to) {
    char block[1 << 16];
    while (!feof(from) && !ferror(from) && !ferror(to))
        fwrite(block, 1, fread(block, 1, sizeof block, from), to);
    return !ferror(from);
}
