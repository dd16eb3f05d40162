#include "os/priority.h"

#include "os/windows/win32.h"

void thread_prefer_prompt_wakeups(void) {
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_HIGHEST);
}
