/* Stands in for the kernel's logger in a perch.exe of its own, so that the session code runs under
 * Wine. It samples nothing: it tells of perch's child, and then of one made-up stack every period.
 * With ETW_DOUBLE=silent it sends no event, and with ETW_DOUBLE=denied it refuses. */
#include "base/text.h"
#include "os/windows/win32.h"

#include <evntcons.h>
#include <stdatomic.h>
#include <tlhelp32.h>

enum { THREAD_ID = 0x7ff0, DC_START = 3 };

static const GUID perf_info = {0xce1dbfb4, 0x137e, 0x4da6, "\x87\xb0\x3f\x59\xaa\x10\x2c\xbc"},
                  stack_walk = {0xdef2fe46, 0x7bd6, 0x4b80, "\xbd\x94\xf5\x7f\xe2\x0d\x0c\xe3"},
                  processes = {0x3d6fa8d0, 0xfe05, 0x11d0, "\x9d\xda\x00\xc0\x4f\xd7\xba\x7c"},
                  threads = {0x3d6fa8d1, 0xfe05, 0x11d0, "\x9d\xda\x00\xc0\x4f\xd7\xba\x7c"},
                  images = {0x2cb15d1d, 0x5fc1, 0x11d2, "\xab\xe1\x00\xa0\xc9\x11\xf5\x18"};

static EVENT_TRACE_LOGFILEW consumer;
static atomic_bool is_running, walks_stacks;
static bool is_left_over = true; /* from a perch that was killed */
static ULONG interval;

static bool acts(const char *part) {
    const char *chosen = getenv("ETW_DOUBLE");
    return chosen && text_equal(chosen, part);
}

static ULONG start_trace(TRACEHANDLE *handle, const wchar_t *name, EVENT_TRACE_PROPERTIES *wish) {
    if (acts("denied") || is_left_over)
        return is_left_over ? ERROR_ALREADY_EXISTS : ERROR_ACCESS_DENIED;
    *handle = 1;
    is_running = wish->EnableFlags & EVENT_TRACE_FLAG_PROFILE;
    return ERROR_SUCCESS;
}

static ULONG control_trace(TRACEHANDLE handle, const wchar_t *name,
                           EVENT_TRACE_PROPERTIES *properties, ULONG order) {
    if (order == EVENT_TRACE_CONTROL_STOP)
        is_running = is_left_over = false;
    properties->EventsLost = 7;
    return ERROR_SUCCESS;
}

static ULONG set_information(TRACEHANDLE handle, TRACE_INFO_CLASS class, void *value, ULONG size) {
    if (class == TraceSampledProfileIntervalInfo)
        interval = ((TRACE_PROFILE_INTERVAL *)value)->Interval;
    else if (class == TraceStackTracingInfo)
        walks_stacks = IsEqualGUID(&((CLASSIC_EVENT_ID *)value)->EventGuid, &perf_info);
    return ERROR_SUCCESS;
}

static TRACEHANDLE open_trace(EVENT_TRACE_LOGFILEW *source) {
    consumer = *source;
    return 1;
}

static ULONG close_trace(TRACEHANDLE handle) {
    return ERROR_SUCCESS;
}

static uint64_t ticks_now(void) {
    LARGE_INTEGER ticks;
    QueryPerformanceCounter(&ticks);
    return (uint64_t)ticks.QuadPart;
}

static void send(GUID provider, UCHAR type, uint64_t ticks, void *payload, size_t size) {
    EVENT_RECORD record = {{.TimeStamp.QuadPart = (LONGLONG)ticks,
                            .ProviderId = provider,
                            .EventDescriptor = {.Version = 3, .Opcode = type}},
                           .UserDataLength = (USHORT)size,
                           .UserData = payload,
                           .UserContext = consumer.Context};
    consumer.EventRecordCallback(&record);
}

static uint32_t find_child(void) {
    HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32 entry = {sizeof entry};
    bool more = Process32First(list, &entry);
    while (more && entry.th32ParentProcessID != GetCurrentProcessId())
        more = Process32Next(list, &entry);
    CloseHandle(list);
    return entry.th32ProcessID;
}

/* ntdll lies at one address in all processes. */
static void tell_of(uint32_t pid, HMODULE ntdll) {
    struct {
        uint32_t fields[9];
        char name[12];
    } process = {{[2] = pid}, "child.exe"};
    uint32_t thread[18] = {pid, THREAD_ID, [6] = 0x10000};
    const IMAGE_NT_HEADERS *headers =
        (const void *)((const char *)ntdll + ((const IMAGE_DOS_HEADER *)ntdll)->e_lfanew);
    struct {
        uint64_t base, size;
        uint32_t pid, checksum, rest[8];
        wchar_t path[40];
    } image = {(uint64_t)ntdll, headers->OptionalHeader.SizeOfImage, pid,
               headers->OptionalHeader.CheckSum, .path = L"\\SystemRoot\\system32\\ntdll.dll"};
    send(processes, DC_START, ticks_now(), &process, sizeof process);
    send(threads, DC_START, ticks_now(), thread, sizeof thread);
    send(images, DC_START, ticks_now(), &image, sizeof image);
}

static ULONG process_trace(TRACEHANDLE *handles, ULONG count, FILETIME *from, FILETIME *to) {
    HMODULE ntdll = GetModuleHandleA("ntdll");
    uint64_t leaf = (uint64_t)GetProcAddress(ntdll, "RtlAllocateHeap"),
             root = (uint64_t)GetProcAddress(ntdll, "RtlUserThreadStart") + 1;
    uint32_t pid = find_child();
    if (!acts("silent"))
        tell_of(pid, ntdll);
    for (; is_running; Sleep(interval / 10000)) {
        uint64_t sample[] = {leaf, THREAD_ID};
        uint64_t stack[] = {ticks_now(), (uint64_t)THREAD_ID << 32 | pid, leaf, root};
        if (acts("silent"))
            continue;
        send(perf_info, 46, stack[0], sample, sizeof sample);
        if (walks_stacks)
            send(stack_walk, 32, ticks_now(), stack, sizeof stack);
    }
    return ERROR_SUCCESS;
}

/* The linker takes these in place of the imports. */
#define STAND_IN(name, function) \
    __typeof__(name) *const name##_slot __asm__("__imp_" #name) = function
STAND_IN(StartTraceW, start_trace);
STAND_IN(ControlTraceW, control_trace);
STAND_IN(TraceSetInformation, set_information);
STAND_IN(OpenTraceW, open_trace);
STAND_IN(ProcessTrace, process_trace);
STAND_IN(CloseTrace, close_trace);
