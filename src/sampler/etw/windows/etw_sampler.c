#include "sampler/etw/windows/etw_sampler.h"

#include "base/units.h"
#include "os/clock.h"
#include "os/windows/win32.h"
#include "sampler/etw/decoder.h"
#include "sampler/etw/windows/session.h"
#include "sampler/pe_map.h"

/* Each CPU's buffer is handed over once a second at least, so older records are all there. */
#define DELIVERY_LIMIT (2500 * MILLISECOND)

struct etw_sampler {
    struct sampler sampler;
    const struct sampling_request *request;
    struct raw_sink *sink;
    etw_alias_vec aliases;
    struct etw_session *session;
    struct etw_decoder *decoder;
};

static struct etw_sampler *self_of(struct sampler *sampler) {
    return CONTAINER_OF(sampler, struct etw_sampler, sampler);
}

static void list_aliases(etw_alias_vec *aliases) {
    wchar_t path[MAX_PATH + 1] = {0};
    for (wchar_t drive[] = L"A:"; drive[0] <= L'Z'; drive[0]++)
        if (QueryDosDeviceW(drive, path, MAX_PATH))
            vec_push(aliases, (struct etw_alias){utf8_path(path), utf8_from_wide(drive)});
    if (GetSystemWindowsDirectoryW(path, MAX_PATH))
        vec_push(aliases, (struct etw_alias){xstrdup("/SystemRoot"), utf8_path(path)});
}

static void follow_tasks(struct etw_decoder *decoder, const struct target *target) {
    task_list tasks = {0};
    target_list_tasks(target, &tasks);
    vec_each (task, &tasks)
        etw_decoder_follow(decoder, (uint32_t)task->pid,
                           id_list_has(&target->tids, task->tid) ? (uint32_t)task->tid : 0);
    vec_free(&tasks);
}

static void enable(struct sampler *sampler, bool on) {
    etw_decoder_switch(self_of(sampler)->decoder, on, clock_monotonic());
}

static void note_other_rate(struct etw_sampler *self, struct profile_event *event) {
    unsigned rate = (unsigned)((SECOND + event->period / 2) / event->period);
    raw_emit_notef(self->sink, "the rate is %u Hz, which is what Windows allows", rate);
    if (event->frequency)
        event->frequency = rate;
}

static bool attach(struct sampler *sampler, int command_pid, struct error *error) {
    struct etw_sampler *self = self_of(sampler);
    const struct target *target = self->request->target;
    struct profile_event *event = sampler->events.items;
    uint64_t wanted = event->period;
    self->session = etw_session_start(&event->period, error);
    if (!self->session)
        return error_prefix(error, "cannot use the etw sampler");
    if (event->period / 100 != wanted / 100)
        note_other_rate(self, event);
    list_aliases(&self->aliases);
    self->decoder = etw_decoder_new(&(struct etw_options){
        self->sink, &self->aliases, event->period, target->kind == TARGET_CPUS, target->inherit,
        target->cpus_chosen ? &target->cpus : NULL, pe_map_describe});
    if (target->kind == TARGET_COMMAND)
        etw_decoder_follow(self->decoder, (uint32_t)command_pid, 0);
    else if (target->kind == TARGET_TASKS)
        follow_tasks(self->decoder, target);
    enable(sampler, !self->request->paused);
    raw_emit_note(self->sink,
                  "the etw sampler has not been run on real Windows, only on records "
                  "built from Microsoft's layouts; check it against the suspend sampler");
    return true;
}

static void decode(void *decoder, const struct etw_record *record, uint64_t time) {
    etw_decoder_take(decoder, record, time);
}

static uint64_t decode_until(struct etw_sampler *self, uint64_t time) {
    struct etw_backlog records = {0};
    etw_session_take(self->session, time, &records);
    etw_backlog_drain(&records, decode, self->decoder);
    return etw_decoder_settle(self->decoder, time);
}

static uint64_t drain(struct sampler *sampler) {
    uint64_t now = clock_monotonic();
    return decode_until(self_of(sampler), now - MIN_OF(now, DELIVERY_LIMIT));
}

static void stop(struct sampler *sampler) {
    struct etw_sampler *self = self_of(sampler);
    enable(sampler, false);
    raw_emit_tally(self->sink, 0, TALLY_LOST, etw_session_stop(self->session));
    decode_until(self, UINT64_MAX);
}

static void free_sampler(struct sampler *sampler) {
    struct etw_sampler *self = self_of(sampler);
    etw_session_free(self->session);
    etw_decoder_free(self->decoder);
    etw_aliases_free(&self->aliases);
    vec_free(&sampler->events);
    free(self);
}

static struct sampler *open_sampler(const struct sampling_request *request, struct raw_sink *sink,
                                    string_vec *environment, struct error *error) {
    if (request->wall) {
        error_fill(error, 0, true,
                   "the etw sampler sees running threads only; --wall needs the suspend sampler");
        return NULL;
    }
    uint64_t frequency = request->frequency ? request->frequency : request->usual_frequency;
    struct etw_sampler *self = xcalloc(1, sizeof *self);
    *self = (struct etw_sampler){{&etw_sampler_kind, .fd = -1}, request, sink};
    vec_push(
        &self->sampler.events,
        (struct profile_event){"cpu-clock", UNIT_NANOSECONDS,
                               .period = request->period ? request->period : SECOND / frequency,
                               .frequency = request->period ? 0 : frequency});
    return &self->sampler;
}

const struct sampler_kind etw_sampler_kind = {"etw",  open_sampler, attach,      drain,
                                              enable, stop,         free_sampler};
