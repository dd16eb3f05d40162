#include "sampler/etw/windows/session.h"

#include "base/units.h"
#include "os/clock.h"
#include "os/windows/win32.h"

#include <evntcons.h>
#include <stdatomic.h>

/* A session outlives a perch that is killed. Under one name, the next perch can end it. */
#define SESSION_NAME L"perch"
#define OWNER_NAME L"Global\\perch-etw"
#define FIRST_SAMPLE_TIMEOUT (2 * SECOND)
#define NO_EVENTS                                                                               \
    "no event arrived from ETW. Wine sends none, nor do some virtual machines and containers; " \
    "the suspend sampler works there"
#define NEEDS_ADMINISTRATOR "it needs an administrator's prompt; the suspend sampler does not"

enum {
    BUFFER_KILOBYTES = 256,
    BUFFERS_PER_CPU = 4,
    MOST_BUFFERS = 1024,
    STOP_MILLISECONDS = 10000
};

struct etw_session {
    HANDLE owner, thread;
    TRACEHANDLE logger, consumer;
    bool is_logging, is_consuming;
    ULONG interval_before; /* in units of 100 ns; 0 if it was not changed */
    atomic_bool has_sampled;
    SRWLOCK lock;
    struct etw_backlog backlog;
};

struct properties {
    EVENT_TRACE_PROPERTIES fields;
    wchar_t name[1024];
};

static struct properties empty_properties(void) {
    return (struct properties){
        {.Wnode = {sizeof(struct properties), .Flags = WNODE_FLAG_TRACED_GUID},
         .LoggerNameOffset = offsetof(struct properties, name)}};
}

/* Gives the number of events that were lost; a lost buffer counts for one at least. */
static uint64_t control(ULONG order) {
    struct properties properties = empty_properties();
    ControlTraceW(0, SESSION_NAME, &properties.fields, order);
    return (uint64_t)properties.fields.EventsLost + properties.fields.RealTimeBuffersLost;
}

static bool enable_privilege(struct error *error) {
    HANDLE token = NULL;
    TOKEN_PRIVILEGES wanted = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
    bool enabled =
        OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token) &&
        LookupPrivilegeValueW(NULL, L"SeSystemProfilePrivilege", &wanted.Privileges[0].Luid) &&
        AdjustTokenPrivileges(token, FALSE, &wanted, 0, NULL, NULL) &&
        GetLastError() == ERROR_SUCCESS;
    handle_close(token);
    return enabled || error_set(error, NEEDS_ADMINISTRATOR);
}

static bool become_owner(struct etw_session *session, struct error *error) {
    session->owner = CreateMutexW(NULL, FALSE, OWNER_NAME);
    return (session->owner && GetLastError() != ERROR_ALREADY_EXISTS) ||
           error_set(error, "another perch is using it");
}

/* 0 if it cannot be told. */
static ULONG query_interval(void) {
    __typeof__(TraceQueryInformation) *query =
        system_function("advapi32.dll", "TraceQueryInformation");
    TRACE_PROFILE_INTERVAL timer = {0};
    ULONG size;
    return query && !query(0, TraceSampledProfileIntervalInfo, &timer, sizeof timer, &size)
               ? timer.Interval
               : 0;
}

static ULONG set_interval(ULONG interval) {
    TRACE_PROFILE_INTERVAL timer = {0, interval};
    return TraceSetInformation(0, TraceSampledProfileIntervalInfo, &timer, sizeof timer);
}

/* Another tool may hold the period, which is the whole system's. */
static uint64_t set_period(struct etw_session *session, uint64_t period) {
    enum { SHORTEST = 1221, USUAL = 10000, LONGEST = 10000000 };
    ULONG wanted = (ULONG)MIN_OF(MAX_OF(period / 100, SHORTEST), LONGEST);
    session->interval_before = query_interval();
    bool is_set = set_interval(wanted) == ERROR_SUCCESS;
    ULONG granted = query_interval();
    return 100 * (uint64_t)(granted ? granted : is_set ? wanted : USUAL);
}

static ULONG start_trace(struct etw_session *session) {
    enum { PERFORMANCE_COUNTER = 1 };
    static const GUID own = {
        0x7c1b9e52, 0x3f4a, 0x4d68, {0x9b, 0x07, 0x5e, 0xa2, 0xc4, 0x81, 0x6d, 0x3f}};
    struct properties properties = empty_properties();
    EVENT_TRACE_PROPERTIES *fields = &properties.fields;
    fields->Wnode.Guid = own;
    fields->Wnode.ClientContext = PERFORMANCE_COUNTER;
    fields->BufferSize = BUFFER_KILOBYTES;
    fields->MinimumBuffers = BUFFERS_PER_CPU * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    fields->MaximumBuffers = fields->MinimumBuffers + MOST_BUFFERS;
    fields->LogFileMode = EVENT_TRACE_REAL_TIME_MODE | EVENT_TRACE_SYSTEM_LOGGER_MODE;
    fields->FlushTimer = 1;
    fields->EnableFlags = EVENT_TRACE_FLAG_PROCESS | EVENT_TRACE_FLAG_THREAD |
                          EVENT_TRACE_FLAG_IMAGE_LOAD | EVENT_TRACE_FLAG_PROFILE;
    return StartTraceW(&session->logger, SESSION_NAME, fields);
}

static bool start_logger(struct etw_session *session, struct error *error) {
    ULONG code = start_trace(session);
    if (code == ERROR_ALREADY_EXISTS) {
        control(EVENT_TRACE_CONTROL_STOP);
        code = start_trace(session);
    }
    if (code == ERROR_ACCESS_DENIED || code == ERROR_PRIVILEGE_NOT_HELD)
        return error_set(error, NEEDS_ADMINISTRATOR);
    session->is_logging = !code;
    return !code || error_windows(error, code, "cannot start a session of the kernel's logger");
}

static bool ask_for_stacks(struct etw_session *session, struct error *error) {
    CLASSIC_EVENT_ID samples = {.Type = ETW_TYPE_SAMPLE};
    memcpy(&samples.EventGuid, &etw_perf_info_guid, sizeof samples.EventGuid);
    ULONG code =
        TraceSetInformation(session->logger, TraceStackTracingInfo, &samples, sizeof samples);
    return !code || error_windows(error, code, "cannot turn on the kernel's stack walks");
}

static void WINAPI keep_record(EVENT_RECORD *event) {
    struct etw_session *session = event->UserContext;
    const EVENT_HEADER *header = &event->EventHeader;
    const ETW_BUFFER_CONTEXT *where = &event->BufferContext;
    struct etw_record record = {.type = header->EventDescriptor.Opcode,
                                .version = header->EventDescriptor.Version,
                                .cpu = header->Flags & EVENT_HEADER_FLAG_PROCESSOR_INDEX
                                           ? where->ProcessorIndex
                                           : where->ProcessorNumber,
                                .ticks = (uint64_t)header->TimeStamp.QuadPart,
                                .payload = cursor_over(event->UserData, event->UserDataLength)};
    memcpy(&record.provider, &header->ProviderId, sizeof record.provider);
    enum etw_kind kind = etw_event_parse(&record).kind;
    if (kind == ETW_OTHER)
        return;
    if (kind == ETW_SAMPLE)
        session->has_sampled = true;
    /* No record is of the future; one of a loss need not have a time on this clock. */
    uint64_t time = MIN_OF(clock_from_counter(record.ticks), clock_monotonic());
    AcquireSRWLockExclusive(&session->lock);
    etw_backlog_add(&session->backlog, &record, time);
    ReleaseSRWLockExclusive(&session->lock);
}

static DWORD WINAPI consume(void *argument) {
    struct etw_session *session = argument;
    return ProcessTrace(&session->consumer, 1, NULL, NULL);
}

static bool start_consumer(struct etw_session *session, struct error *error) {
    wchar_t name[] = SESSION_NAME;
    EVENT_TRACE_LOGFILEW source = {.LoggerName = name,
                                   .ProcessTraceMode = PROCESS_TRACE_MODE_REAL_TIME |
                                                       PROCESS_TRACE_MODE_EVENT_RECORD |
                                                       PROCESS_TRACE_MODE_RAW_TIMESTAMP,
                                   .EventRecordCallback = keep_record,
                                   .Context = session};
    session->consumer = OpenTraceW(&source);
    session->is_consuming = session->consumer != (TRACEHANDLE)INVALID_HANDLE_VALUE;
    if (!session->is_consuming)
        return error_windows(error, GetLastError(), NO_EVENTS ". Reading the session failed");
    session->thread = CreateThread(NULL, 0, consume, session, 0, NULL);
    return session->thread || error_windows(error, GetLastError(), "cannot start a thread");
}

/* It keeps a CPU busy, as one that sleeps deeply is not sampled. */
static bool await_first_sample(struct etw_session *session, struct error *error) {
    uint64_t deadline = clock_monotonic() + FIRST_SAMPLE_TIMEOUT;
    while (!session->has_sampled && clock_monotonic() < deadline) {
        for (uint64_t until = clock_monotonic() + 5 * MILLISECOND; clock_monotonic() < until;)
            YieldProcessor();
        control(EVENT_TRACE_CONTROL_FLUSH);
        if (WaitForSingleObject(session->thread, 20) == WAIT_OBJECT_0)
            break;
    }
    return session->has_sampled || error_set(error, NO_EVENTS);
}

struct etw_session *etw_session_start(uint64_t *period, struct error *error) {
    struct etw_session *session = xcalloc(1, sizeof *session);
    bool is_allowed = enable_privilege(error) && become_owner(session, error);
    if (is_allowed)
        *period = set_period(session, *period);
    if (is_allowed && start_logger(session, error) && start_consumer(session, error) &&
        await_first_sample(session, error) && ask_for_stacks(session, error))
        return session;
    etw_session_free(session);
    return NULL;
}

void etw_session_take(struct etw_session *session, uint64_t time, struct etw_backlog *taken) {
    AcquireSRWLockExclusive(&session->lock);
    etw_backlog_split(&session->backlog, time, taken);
    ReleaseSRWLockExclusive(&session->lock);
}

/* The consumer returns by itself once it has had the last buffer of a stopped session. */
uint64_t etw_session_stop(struct etw_session *session) {
    uint64_t lost = session->is_logging ? control(EVENT_TRACE_CONTROL_STOP) : 0;
    if (session->interval_before)
        set_interval(session->interval_before);
    if (session->thread)
        WaitForSingleObject(session->thread, STOP_MILLISECONDS);
    if (session->is_consuming)
        CloseTrace(session->consumer);
    if (session->thread)
        WaitForSingleObject(session->thread, INFINITE);
    session->is_logging = session->is_consuming = false;
    session->interval_before = 0;
    return lost + session->backlog.dropped;
}

void etw_session_free(struct etw_session *session) {
    if (!session)
        return;
    etw_session_stop(session);
    handle_close(session->thread);
    handle_close(session->owner);
    etw_backlog_drain(&session->backlog, NULL, NULL);
    free(session);
}
