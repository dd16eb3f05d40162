/* The tables that fill a chunk: rows of numbers, stored column by column so that they compress. */
#ifndef PERCH_PROFILE_TABLE_H
#define PERCH_PROFILE_TABLE_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "profile/format.h"

struct table_writer {
    size_t rows;
    struct buffer columns[COLUMN_LIMIT];
    uint64_t previous[COLUMN_LIMIT];
};

static inline void table_put(struct table_writer *table, int column, uint64_t value) {
    buffer_append_uleb(&table->columns[column], value);
}

/* Stores the difference from the column's previous value in this chunk. */
static inline void table_put_delta(struct table_writer *table, int column, uint64_t value) {
    table_put(table, column, zigzag_encode(value - table->previous[column]));
    table->previous[column] = value;
}

/* Adds a row with `values` in its first columns. */
void table_put_row(struct table_writer *table, const uint64_t *values, size_t count);
/* Appends the table to a chunk's body, unless it is empty, and empties it. `breaks` gets the
 * offsets at which columns end. */
void table_move(struct table_writer *table, enum table_id id, struct buffer *body, u64_vec *breaks);
void table_writer_free(struct table_writer *table);

struct table_reader {
    uint64_t id, rows;
    struct cursor columns[COLUMN_LIMIT];
    uint64_t previous[COLUMN_LIMIT];
    bool invalid; /* a column has run out, or its user met a value that cannot be */
};

/* Reads the next table of a chunk's body; false at its end, or if `body` failed. */
bool table_next(struct cursor *body, struct table_reader *table);
/* Reads up to `count` values of a column, and says how many there were. A column that is absent
 * leaves `values` as they are, so zero them once. */
size_t table_get_many(struct table_reader *table, int column, uint64_t *values, size_t count);

static inline bool table_has(const struct table_reader *table, int column) {
    return table->columns[column].next;
}

/* A column that is absent holds zeros. One that has run out makes the table invalid. */
static inline uint64_t table_get(struct table_reader *table, int column) {
    struct cursor *values = &table->columns[column];
    if (!table_has(table, column))
        return 0;
    uint64_t value = cursor_uleb(values);
    if (values->failed)
        table->invalid = true;
    return value;
}

static inline uint64_t table_get_delta(struct table_reader *table, int column) {
    return table->previous[column] += zigzag_decode(table_get(table, column));
}

/* `value` if it is below `limit`; else 0, and the table is invalid. */
static inline uint32_t table_check(struct table_reader *table, uint64_t value, uint64_t limit) {
    if (value < limit)
        return (uint32_t)value;
    table->invalid = true;
    return 0;
}

#endif
