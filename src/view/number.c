#include "view/number.h"

#include "base/alloc.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(1, 2) static struct number_text printed(const char *format, ...) {
    struct number_text number;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(number.text, sizeof number.text, format, arguments);
    va_end(arguments);
    return number;
}

struct number_text format_count(double count) {
    struct number_text digits = printed("%.0f", fmin(fabs(count), 1e24)), number = {{0}};
    size_t length = strlen(digits.text), used = 0;
    if (count < -0.5)
        number.text[used++] = '-';
    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            number.text[used++] = ',';
        number.text[used++] = digits.text[i];
    }
    return number;
}

static struct number_text scaled(double value, double step, const char *const *units) {
    bool is_whole = true;
    for (; units[1] && fabs(value) >= 999.5; units++, is_whole = false)
        value /= step;
    if (is_whole || fabs(value) >= 99.95)
        return printed("%s%s", format_count(value).text, *units);
    return printed("%.*f%s", fabs(value) >= 9.995 ? 1 : 2, value, *units);
}

struct number_text format_time(double nanoseconds) {
    static const char *const units[] = {" ns", " µs", " ms", " s", NULL};
    return nanoseconds == 0 ? printed("0") : scaled(nanoseconds, 1000, units);
}

struct number_text format_bytes(double bytes) {
    static const char *const units[] = {" B", " KB", " MB", " GB", " TB", NULL};
    return scaled(bytes, 1024, units);
}

struct number_text format_amount(double amount, enum event_unit unit) {
    static const char *const units[] = {"", " k", " M", " G", " T", NULL};
    if (unit == UNIT_NANOSECONDS)
        return format_time(amount);
    if (unit == UNIT_BYTES)
        return format_bytes(amount);
    return fabs(amount) < 1e6 ? format_count(amount) : scaled(amount, 1000, units);
}

struct number_text format_percent(double percent) {
    if (percent > 0 && percent < 0.05)
        return printed("<0.1%%");
    if (percent >= 99.95 && percent < 100)
        return printed(">99.9%%");
    return printed("%.1f%%", percent);
}

struct number_text format_decimal(double value, int decimals) {
    if (fabs(value) >= 1e20)
        return printed("%g", value);
    struct number_text number = printed("%.*f", decimals, value);
    size_t length = strlen(number.text);
    while (decimals && number.text[length - 1] == '0')
        length--;
    number.text[length - (number.text[length - 1] == '.')] = '\0';
    return strcmp(number.text, "-0") == 0 ? printed("0") : number;
}

const char *unit_name(enum event_unit unit) {
    return unit == UNIT_NANOSECONDS ? "nanoseconds" : unit == UNIT_BYTES ? "bytes" : "count";
}
