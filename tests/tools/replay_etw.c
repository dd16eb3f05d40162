/* Records the ETW records on standard input to standard output, as `--sampler etw -a` would, with a
 * tick for each nanosecond. The argument is the folder that stands for \Device\HarddiskVolume3. */
#include "base/units.h"
#include "recorder/recorder.h"
#include "sampler/etw/backlog.h"
#include "sampler/etw/decoder.h"

#include <stdio.h>

struct header {
    struct etw_guid provider;
    uint8_t type, version;
    uint16_t cpu;
    uint32_t size;
    uint64_t ticks;
};

struct sorter {
    struct raw_sink sink;
    VEC(struct raw_event *) events;
};

static void keep(struct raw_sink *sink, const struct raw_event *event) {
    struct sorter *sorter = CONTAINER_OF(sink, struct sorter, sink);
    struct raw_event *copy = xmalloc(raw_event_size(event));
    raw_event_copy(copy, event);
    size_t place = sorter->events.count;
    while (place && sorter->events.items[place - 1]->time > event->time)
        place--;
    vec_insert(&sorter->events, place, copy);
}

static void take(void *decoder, const struct etw_record *record, uint64_t time) {
    etw_decoder_take(decoder, record, time);
}

static void decode(const char *volume, struct raw_sink *sink) {
    struct etw_backlog backlog = {0};
    uint8_t payload[4096];
    for (struct header header; fread(&header, sizeof header, 1, stdin) == 1;) {
        size_t size = fread(payload, 1, MIN_OF(header.size, sizeof payload), stdin);
        etw_backlog_add(&backlog,
                        &(struct etw_record){header.provider, header.type, header.version,
                                             header.cpu, header.ticks, cursor_over(payload, size)},
                        header.ticks);
    }
    etw_alias_vec aliases = {0};
    vec_push(&aliases, (struct etw_alias){xstrdup("/Device/HarddiskVolume3"), xstrdup(volume)});
    struct etw_decoder *decoder =
        etw_decoder_new(&(struct etw_options){sink, &aliases, MILLISECOND, .takes_all = true});
    etw_decoder_switch(decoder, true, 0);
    etw_backlog_drain(&backlog, take, decoder);
    etw_decoder_settle(decoder, UINT64_MAX);
    etw_decoder_free(decoder);
    etw_aliases_free(&aliases);
}

int main(int argc, char **argv) {
    static const struct profile_event clock = {"cpu-clock", UNIT_NANOSECONDS,
                                               .period = MILLISECOND};
    struct sorter sorter = {{keep}};
    decode(argc > 1 ? argv[1] : "", &sorter.sink);
    struct recorder *recorder = recorder_new(&(struct recorder_options){&clock, 1}, stdout, 1, 0);
    uint64_t end = 1;
    vec_each (event, &sorter.events) {
        raw_emit(recorder_sink(recorder), *event);
        end = MAX_OF(end, (*event)->time);
        free(*event);
    }
    bool is_written = recorder_finish(recorder, end, NULL);
    recorder_free(recorder);
    vec_free(&sorter.events);
    return !is_written;
}
