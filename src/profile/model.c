#include "profile/model.h"

static const struct {
    const char *key, *text;
} truncations[TRUNCATION_COUNT] = {
    [TRUNCATION_NONE] = {"none", "whole"},
    [TRUNCATION_STACK_LIMIT] = {"stack_limit", "the stack is larger than the sampler's copy"},
    [TRUNCATION_STACK_GAP] = {"stack_gap", "the copy stopped at a stack page never touched"},
    [TRUNCATION_NO_UNWIND_INFO] = {"no_unwind_info", "code with no unwind table or frame pointer"},
    [TRUNCATION_BAD_FRAME] = {"bad_frame", "a frame led to no possible caller"},
    [TRUNCATION_UNKNOWN_REGISTER] = {"unknown_register", "a frame needs an unknown register"},
    [TRUNCATION_OTHER_STACK] = {"other_stack", "the callers are on another stack"},
    [TRUNCATION_TOO_DEEP] = {"too_deep", "more frames than the limit"},
    [TRUNCATION_NO_STACK] = {"no_stack", "the sample came without a stack"},
    [TRUNCATION_RUNTIME] = {"runtime", "a language runtime's frame could not be followed"},
    [TRUNCATION_UNKNOWN] = {"unknown", "no reason was given"},
};

const char *truncation_key(enum truncation reason) {
    return truncations[reason].key;
}

const char *truncation_text(enum truncation reason) {
    return truncations[reason].text;
}

const char *thread_state_name(enum thread_state state) {
    static const char *const names[STATE_COUNT] = {"running", "runnable", "waiting"};
    return names[state];
}
