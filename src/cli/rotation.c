#include "cli/rotation.h"

#include "base/text.h"
#include "base/units.h"

struct suffix {
    char letter;
    uint64_t factor;
};

static const struct suffix times[] = {
    {'s', SECOND}, {'m', 60 * SECOND}, {'h', 3600 * SECOND}, {'d', 86400 * SECOND}, {0}};
static const struct suffix sizes[] = {{'B', 1}, {'K', KIB}, {'M', MIB}, {'G', 1024 * MIB}, {0}};

static bool parse_amount(const char *text, const struct suffix *suffixes, uint64_t *amount) {
    char *end;
    double number = strtod(text, &end);
    for (const struct suffix *suffix = suffixes; suffix->letter; suffix++) {
        double scaled = number * (double)suffix->factor;
        if (*end == suffix->letter && !end[1] && scaled >= 1 && scaled < 1e18) {
            *amount = (uint64_t)scaled;
            return true;
        }
    }
    return false;
}

bool option_switch_output(void *field, const char *value, struct error *error) {
    struct rotation *rotation = field;
    if (!value || text_equal(value, "signal")) {
        rotation->on_signal = true;
        return true;
    }
    return parse_amount(value, times, &rotation->interval) ||
           parse_amount(value, sizes, &rotation->size) ||
           error_usage(error, "'%s' is not 'signal', a time such as 30s or a size such as 100M",
                       value);
}

bool option_size(void *field, const char *value, struct error *error) {
    return parse_amount(value, sizes, field) ||
           error_usage(error, "'%s' is not a size such as 500K or 100M", value);
}
