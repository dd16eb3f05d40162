#include "push/push.h"

struct push *push_open(const struct push_options *options, struct error *error) {
    error_fill(error, 0, false,
               "this build cannot push: that takes Linux, libcurl and protobuf-c (on Debian, "
               "libcurl4-openssl-dev, libprotobuf-c-dev and protobuf-c-compiler)");
    return NULL;
}

bool push_start(struct push *push, struct error *error) {
    return true;
}

void push_add(struct push *push, FILE *piece) {
    if (piece)
        fclose(piece);
}

struct push_counts push_finish(struct push *push, bool (*give_up)(void *context), void *context) {
    return (struct push_counts){0};
}

void push_free(struct push *push) {
}
