/* Numbers as people read them. Each result is a value, so it can be used within one expression:
 * printf("%s samples", format_count(n).text). */
#ifndef PERCH_VIEW_NUMBER_H
#define PERCH_VIEW_NUMBER_H

#include "profile/model.h"

struct number_text {
    char text[40];
};

/* Rounded: "3,988". */
struct number_text format_count(double count);
/* Three digits: "1.65 s", "388 ms". */
struct number_text format_time(double nanoseconds);
/* "12.5 KB", in powers of 1,024. */
struct number_text format_bytes(double bytes);
/* A weight in its unit; a large count is "1.25 G". */
struct number_text format_amount(double amount, enum event_unit unit);
/* "41.2%". Only nothing reads 0.0%, and only everything 100.0%; their neighbours are "<0.1%" and
 * ">99.9%". */
struct number_text format_percent(double percent);
/* For programs: up to `decimals` of them, without trailing zeros. */
struct number_text format_decimal(double value, int decimals);

/* "nanoseconds", "bytes" or "count". */
const char *unit_name(enum event_unit unit);

#endif
