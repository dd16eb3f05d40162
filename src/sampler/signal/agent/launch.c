/* Deciding whether a program that this one starts gets the agent. */
#include "sampler/signal/agent/agent.h"

enum { CAPABILITY_LIMIT = 64, ENVIRONMENT_ROOM_LIMIT = 64 * 1024 };

/* The new program opens the agent through perch's /proc folder, which takes perch's user, group
 * and capabilities. Root has those that its bounding set leaves it after the exec. */
uint64_t credentials_digest(void) {
    uint64_t user = (uint64_t)raw_call(SYS_geteuid), digest = 0;
    for (int i = 0; !user && i < CAPABILITY_LIMIT; i++) {
        long held = raw_call(SYS_prctl, PR_CAPBSET_READ, i);
        if (held < 0)
            break;
        digest |= (uint64_t)held << i;
    }
    digest = digest * 31 + (uint64_t)raw_call(SYS_prctl, PR_GET_SECUREBITS);
    return (digest * 31 + user) * 0x100000001b3 + (uint64_t)raw_call(SYS_getegid);
}

static bool can_reach_agent(void) {
    return credentials_digest() == agent.credentials &&
           file_has_identity(agent.area->agent_path, agent.area->agent_file);
}

bool launch_approve(int folder, const char *path, char *const *environment, bool as_child) {
    /* A perch that runs under perch brings an agent of its own. */
    if (!agent_is_active() || environment_find(environment, AREA_VARIABLE) ||
        environment_find(environment, "LD_TRACE_LOADED_OBJECTS") ||
        (!agent.area->follows_children && (as_child || !agent_is_at_home())))
        return false;
    unsigned gap = preload_judge(folder, path, agent.area->loader);
    if (!gap && (!can_reach_agent() || environment_room(environment) > ENVIRONMENT_ROOM_LIMIT))
        gap = GAP_OUT_OF_REACH;
    if (gap && gap != PRELOAD_NO_PROGRAM)
        tell_gap(gap, path);
    if (gap)
        return false;
    /* perch finishes and then looks for launches; this is the same in the other order. */
    agent.area->launched_at = read_clock(CLOCK_MONOTONIC);
    agent.area->launching++;
    if (agent_is_active())
        return true;
    launch_settle();
    return false;
}

void launch_settle(void) {
    agent.area->launching--;
}
