#include "sampler/etw/backlog.h"

#include "base/units.h"

#define SIZE_LIMIT (256 * MIB)

static uint64_t size_of(const struct etw_record *record) {
    return sizeof(struct etw_kept_record) + record->payload.left;
}

void etw_backlog_add(struct etw_backlog *backlog, const struct etw_record *record, uint64_t time) {
    if (backlog->bytes + size_of(record) > SIZE_LIMIT) {
        backlog->dropped++;
        return;
    }
    struct etw_kept_record kept = {*record, time, backlog->added++};
    size_t size = record->payload.left;
    kept.record.payload = cursor_over(size ? xmemdup(record->payload.next, size) : NULL, size);
    backlog->bytes += size_of(record);
    vec_push(&backlog->records, kept);
}

void etw_backlog_split(struct etw_backlog *backlog, uint64_t time, struct etw_backlog *taken) {
    size_t left = 0;
    vec_each (kept, &backlog->records) {
        if (kept->time < time) {
            backlog->bytes -= size_of(&kept->record);
            vec_push(&taken->records, *kept);
        } else {
            backlog->records.items[left++] = *kept;
        }
    }
    backlog->records.count = left;
}

static int compare(const void *first, const void *second) {
    const struct etw_kept_record *a = first, *b = second;
    return a->time != b->time ? ORDER_OF(a->time, b->time) : ORDER_OF(a->number, b->number);
}

void etw_backlog_drain(struct etw_backlog *backlog, etw_record_visitor *visit, void *context) {
    vec_sort(&backlog->records, compare);
    vec_each (kept, &backlog->records) {
        if (visit)
            visit(context, &kept->record, kept->time);
        free((void *)kept->record.payload.next);
    }
    vec_free(&backlog->records);
    backlog->bytes = 0;
}
