#include "object/dwarf/names.h"

#include "base/search.h"
#include "base/text.h"
#include "object/demangle.h"
#include "object/dwarf/entry.h"

enum { REFERENCE_LIMIT = 8, SCOPE_LIMIT = 32 };

typedef VEC(void *) child_list;

/* libdw 0.188 looks for the target of DWARF 5's references to a supplement in the wrong file. */
static bool resolve(Dwarf_Die *entry, Dwarf_Attribute *reference, Dwarf_Die *target) {
    unsigned form = dwarf_whatform(reference);
    if (form != DW_FORM_ref_sup4 && form != DW_FORM_ref_sup8)
        return dwarf_formref_die(reference, target);
    Dwarf *supplement = dwarf_getalt(dwarf_cu_getdwarf(entry->cu));
    Dwarf_Off offset = 0;
    memcpy(&offset, reference->valp, form == DW_FORM_ref_sup4 ? 4 : 8);
    return supplement && dwarf_offdie(supplement, offset, target);
}

static bool follow(struct entry_names *names, Dwarf_Die *entry, unsigned reference) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_attr(entry, reference, &attribute) || !resolve(entry, &attribute, &target))
        return false;
    debug_sections_need(names->sections, &target);
    *entry = target;
    return true;
}

struct declaration {
    Dwarf_Die entry; /* the one that stands in the function's scope */
    const char *name, *symbol;
};

/* A function's facts are spread over its instance, its definition and its declaration. */
static struct declaration find_declaration(struct entry_names *names, Dwarf_Die entry) {
    struct declaration found = {0};
    int steps = 0;
    do {
        if (!found.name)
            found.name = entry_text(&entry, DW_AT_name);
        if (!found.symbol)
            found.symbol = entry_text(&entry, DW_AT_linkage_name);
        if (!found.symbol)
            found.symbol = entry_text(&entry, DW_AT_MIPS_linkage_name);
    } while (++steps < REFERENCE_LIMIT && (follow(names, &entry, DW_AT_abstract_origin) ||
                                           follow(names, &entry, DW_AT_specification)));
    found.entry = entry;
    return found;
}

static const child_list *children_of(struct entry_names *names, Dwarf_Die *parent) {
    child_list *children = map_get_pointer(&names->children, (uintptr_t)parent->addr);
    if (children)
        return children;
    children = arena_alloc(&names->arena, sizeof *children);
    map_put_pointer(&names->children, (uintptr_t)parent->addr, children);
    Dwarf_Die child;
    for (bool more = entry_first(parent, &child); more; more = entry_next(&child))
        vec_push(children, child.addr);
    return children;
}

/* The child that is `entry` or holds it: children lie in order, each before its own. */
static bool step_towards(struct entry_names *names, Dwarf_Die *parent, const Dwarf_Die *entry) {
    const child_list *children = children_of(names, parent);
    size_t count =
        COUNT_WHILE(children->count, i, (uintptr_t)children->items[i] <= (uintptr_t)entry->addr);
    return count &&
           dwarf_die_addr_die(dwarf_cu_getdwarf(entry->cu), children->items[count - 1], parent);
}

static bool is_named_scope(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

/* Entries do not know their parents, so this comes down from the root of the unit. */
static bool find_scope(struct entry_names *names, Dwarf_Die *entry, Dwarf_Die *scope) {
    Dwarf_Die at;
    bool found = false;
    if (!dwarf_diecu(entry, &at, NULL, NULL))
        return false;
    for (int depth = 0;
         depth < ENTRY_DEPTH_LIMIT && step_towards(names, &at, entry) && at.addr != entry->addr;
         depth++)
        if (is_named_scope(dwarf_tag(&at))) {
            *scope = at;
            found = true;
        }
    return found;
}

static const char *spell_scope(struct declaration *scope, const char *member) {
    if (scope->name)
        return scope->name;
    if (dwarf_tag(&scope->entry) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return text_starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

static const char *qualify(struct entry_names *names, struct declaration inner) {
    char *name = xstrdup(inner.name);
    Dwarf_Die scope;
    for (int depth = 0; depth < SCOPE_LIMIT && find_scope(names, &inner.entry, &scope); depth++) {
        inner = find_declaration(names, scope);
        char *longer = xasprintf("%s::%s", spell_scope(&inner, name), name);
        free(name);
        name = longer;
    }
    const char *kept = arena_strdup(&names->arena, name);
    free(name);
    return kept;
}

/* gcc gives no symbol for functions that are private to a file, lambdas among them. In C, a symbol
 * is an assembler name such as __GI_memchr, and the plain name is better. */
static const char *spell(struct entry_names *names, Dwarf_Die *function, bool scoped) {
    struct declaration found = find_declaration(names, *function);
    if (found.symbol && (scoped || !found.name)) {
        const char *name = demangle(&names->arena, found.symbol);
        if (!found.name || !text_equal(name, found.symbol))
            return name;
    }
    return found.name && scoped ? qualify(names, found) : found.name;
}

const char *entry_names_get(struct entry_names *names, Dwarf_Die *function, bool scoped) {
    Dwarf_Die origin = *function;
    follow(names, &origin, DW_AT_abstract_origin);
    const char *name = map_get_pointer(&names->names, (uintptr_t)origin.addr);
    if (!name && (name = spell(names, &origin, scoped)))
        map_put_pointer(&names->names, (uintptr_t)origin.addr, name);
    return name;
}

void entry_names_free(struct entry_names *names) {
    map_each (entry, &names->children)
        free(((child_list *)map_entry_pointer(entry))->items);
    map_free(&names->children);
    map_free(&names->names);
    arena_free(&names->arena);
}
