#include "os/priority.h"

#include "base/units.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The work is the same at any niceness. At -10, 500 busy threads on a CPU still starve it. */
enum { NICENESS = -20 };

/* The kernel's struct sched_attr, which older C libraries lack. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

/* From Linux 6.12 on, anyone may ask for a short time slice, and with it to preempt on waking. A
 * policy or a niceness that the user chose for perch stays. */
void thread_prefer_prompt_wakeups(void) {
    struct scheduling scheduling = {0};
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0 ||
        scheduling.policy != SCHED_NORMAL || scheduling.nice != 0)
        return;
    scheduling.flags = SCHED_FLAG_RESET_ON_FORK;
    scheduling.runtime = 200 * MICROSECOND;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
    if (geteuid() == 0) {
        scheduling.nice = NICENESS;
        syscall(SYS_sched_setattr, 0, &scheduling, 0);
    }
}
