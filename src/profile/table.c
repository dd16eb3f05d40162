#include "profile/table.h"

void table_put_row(struct table_writer *table, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        table_put(table, (int)i, values[i]);
    table->rows++;
}

/* Zeros need not be stored, except in a column of bytes and in one whose size bounds the rows. */
static size_t stored_size(const struct table_writer *table, enum table_id id, int column) {
    const struct buffer *values = &table->columns[column];
    bool of_bytes = (id == TABLE_STRINGS && column == STRINGS_BYTES) ||
                    (id == TABLE_CODE && column == CODE_BYTES) ||
                    (id == TABLE_SAMPLES && column == SAMPLES_PAYLOAD);
    if (of_bytes || column == 0 || (id == TABLE_NAMES && column == NAMES_FUNCTION))
        return values->count;
    vec_each (byte, values)
        if (*byte)
            return values->count;
    return 0;
}

void table_move(struct table_writer *table, enum table_id id, struct buffer *body,
                u64_vec *breaks) {
    if (!table->rows)
        return;
    int columns = COLUMN_LIMIT;
    while (columns > 1 && !stored_size(table, id, columns - 1))
        columns--;
    buffer_append_uleb(body, id);
    buffer_append_uleb(body, table->rows);
    buffer_append_uleb(body, (uint64_t)columns);
    for (int i = 0; i < columns; i++) {
        size_t size = stored_size(table, id, i);
        buffer_append_uleb(body, size);
        buffer_append(body, table->columns[i].items, size);
        vec_push(breaks, body->count);
    }
    table->rows = 0;
    for (int i = 0; i < COLUMN_LIMIT; i++)
        table->previous[i] = table->columns[i].count = 0;
}

void table_writer_free(struct table_writer *table) {
    for (int i = 0; i < COLUMN_LIMIT; i++)
        vec_free(&table->columns[i]);
}

bool table_next(struct cursor *body, struct table_reader *table) {
    if (!body->left)
        return false;
    *table = (struct table_reader){.id = cursor_uleb(body)};
    table->rows = cursor_uleb(body);
    uint64_t columns = cursor_uleb(body);
    for (uint64_t i = 0; i < columns && !body->failed; i++) {
        struct cursor column = cursor_take(body, cursor_uleb(body));
        if (i < COLUMN_LIMIT && column.left)
            table->columns[i] = column;
    }
    if (table->rows > table->columns[0].left)
        cursor_fail(body);
    return !body->failed;
}

/* Most columns hold only numbers of one byte. This takes eight at a time while they last. */
static size_t take_small(struct cursor *column, uint64_t *values, size_t count) {
    size_t got = 0;
    for (; got + 8 <= count; got += 8) {
        struct cursor rest = *column;
        uint64_t bytes = cursor_u64(&rest);
        if (rest.failed || bytes & UINT64_C(0x8080808080808080))
            break;
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            values[got + i] = bytes >> 8 * i & 0xff;
        *column = rest;
    }
    return got;
}

size_t table_get_many(struct table_reader *table, int column, uint64_t *values, size_t count) {
    struct cursor rest = table->columns[column]; /* a copy, which can stay in registers */
    if (!table_has(table, column))
        return count;
    size_t got = take_small(&rest, values, count);
    for (; got < count; got++) {
        values[got] = cursor_uleb(&rest);
        if (rest.failed)
            break;
    }
    table->columns[column] = rest;
    return got;
}
