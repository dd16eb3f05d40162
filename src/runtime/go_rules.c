#include "runtime/go_rules.h"

#include "base/text.h"

union packed_rule {
    struct go_rule rule;
    uint64_t bits;
};

/* By name, since Go renumbers its ids for special functions from version to version. The signal
 * handler is marked as a top frame only because Go itself looks no further. */
static const struct {
    const char *name;
    enum go_role role;
} special_functions[] = {
    {"runtime.mcall", GO_SCHEDULER},      {"runtime.asyncPreempt", GO_INJECTED},
    {"runtime.sigpanic", GO_INJECTED},    {"runtime.debugCallV2", GO_INJECTED},
    {"runtime.cgocallback", GO_CALLBACK}, {"runtime.systemstack_switch", GO_PLACEHOLDER},
    {"runtime.sigtramp", GO_ORDINARY},
};

static enum go_role role_of(const struct go_function *function) {
    for (size_t i = 0; i < COUNT_OF(special_functions); i++)
        if (text_equal(function->name, special_functions[i].name))
            return special_functions[i].role;
    if (function->flags & GO_TOP_FRAME)
        return GO_ENTRY;
    return function->flags & GO_WRITES_SP ? GO_SWITCH : GO_ORDINARY;
}

static struct go_rule make_rule(const struct go_table *table, uint64_t offset) {
    struct go_function function;
    if (!go_table_find(table, offset, &function))
        return (struct go_rule){.role = GO_FOREIGN};
    struct go_rule rule = {.role = role_of(&function), .at_start = offset == function.start};
    if (!go_table_frame_size(table, &function, offset, &rule.frame_size) && rule.role != GO_ENTRY)
        rule.role = GO_UNSIZED;
    return rule;
}

struct go_rule go_rules_at(struct go_rules *rules, uint64_t offset) {
    union packed_rule packed = {.bits = map_get(&rules->by_offset, offset)};
    if (!packed.bits) {
        packed.rule = make_rule(rules->table, offset);
        map_put(&rules->by_offset, offset, packed.bits);
    }
    return packed.rule;
}
