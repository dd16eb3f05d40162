/* What the rows of a table are told apart by. */
#ifndef PERCH_ANALYSIS_SORT_KEY_H
#define PERCH_ANALYSIS_SORT_KEY_H

#include "base/error.h"

enum sort_key {
    SORT_COMM,
    SORT_PID,
    SORT_TID,
    SORT_CPU,
    SORT_STATE,
    SORT_HOST,
    SORT_DSO, /* from here on, keys of frames */
    SORT_SYMBOL,
    SORT_SRCFILE,
    SORT_SRCLINE,
    SORT_ADDRESS,
    SORT_KEY_COUNT,
};

struct sort_keys {
    enum sort_key items[SORT_KEY_COUNT]; /* each at most once */
    size_t count;
};

#define DEFAULT_SORT_KEYS ((struct sort_keys){{SORT_SYMBOL, SORT_DSO}, 2})

const char *sort_key_name(enum sort_key key);
/* From a list such as "comm,dso". */
bool sort_keys_parse(const char *list, struct sort_keys *keys, struct error *error);
bool sort_keys_have(const struct sort_keys *keys, enum sort_key key);
/* Whether any key tells frames apart; if none does, self and total cost are the same. */
bool sort_keys_have_frame(const struct sort_keys *keys);
/* The enum detail that cells need for these keys. */
unsigned sort_keys_details(const struct sort_keys *keys);

#endif
