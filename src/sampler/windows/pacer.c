#include "sampler/windows/pacer.h"

#include "os/clock.h"

#define FINEST_TICK (MILLISECOND / 2)
#define SHORT_SLEEP (2 * MILLISECOND)

enum { HIGH_RESOLUTION_TIMER = 2, TIMER_UNIT = 100 };

LONG NTAPI NtSetTimerResolution(ULONG wanted, BOOLEAN set, ULONG *actual);
LONG NTAPI NtDelayExecution(BOOLEAN alertable, const LARGE_INTEGER *delay);

/* Before Windows 10 version 1803, the whole system's timer has to be sped up. */
static HANDLE open_timer(void) {
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    if (timer)
        return timer;
    NtSetTimerResolution(FINEST_TICK / TIMER_UNIT, true, &(ULONG){0});
    return CreateWaitableTimerW(NULL, false, NULL);
}

/* Wine's timers are its server's, which rounds them up to milliseconds. */
bool pacer_open(struct pacer *pacer) {
    pacer->plain_sleep_is_finer = system_function("ntdll", "wine_get_version");
    pacer->nudge = CreateEventW(NULL, false, false, NULL);
    pacer->timer = pacer->nudge ? open_timer() : NULL;
    return pacer->timer;
}

void pacer_sleep_until(const struct pacer *pacer, uint64_t time) {
    uint64_t now = clock_monotonic();
    if (time <= now)
        return;
    LARGE_INTEGER delay = {.QuadPart = -(int64_t)((time - now - 1) / TIMER_UNIT + 1)};
    if (pacer->plain_sleep_is_finer && time - now <= SHORT_SLEEP) {
        NtDelayExecution(false, &delay);
        return;
    }
    SetWaitableTimer(pacer->timer, &delay, 0, NULL, NULL, false);
    WaitForMultipleObjects(2, (const HANDLE[]){pacer->nudge, pacer->timer}, false, INFINITE);
}

void pacer_nudge(const struct pacer *pacer) {
    SetEvent(pacer->nudge);
}

void pacer_close(struct pacer *pacer) {
    handle_close(pacer->timer);
    handle_close(pacer->nudge);
}
