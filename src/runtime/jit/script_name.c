#include "runtime/jit/script_name.h"

#include "base/text.h"
#include "object/demangle.h"

#define PYTHON_PREFIX "py::"
#define ANONYMOUS "(anonymous)"

static const char *after_prefix(const char *name, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (text_starts_with(name, *prefixes))
            return name + strlen(*prefixes);
    return NULL;
}

static const char *after_v8_script_tag(const char *name) {
    static const char *const tags[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:", NULL};
    return after_prefix(name, tags);
}

static bool is_v8_machinery(const char *name) {
    static const char *const tags[] = {
        "BytecodeHandler:",    "Handler:",          "Stub:",
        "Builtin:Interpreter", "Builtin:Baseline",  "Builtin:JSEntry",
        "Builtin:JSConstruct", "Builtin:JSRun",     "Builtin:CEntry",
        "Builtin:Call",        "Builtin:Construct", NULL};
    return after_prefix(name, tags);
}

enum dialect script_name_dialect(const char *name) {
    static const char *const other_v8_tags[] = {"Builtin:", "RegExp:", "RegExp.", NULL};
    if (text_starts_with(name, PYTHON_PREFIX))
        return DIALECT_PYTHON;
    return after_v8_script_tag(name) || is_v8_machinery(name) || after_prefix(name, other_v8_tags)
               ? DIALECT_V8
               : DIALECT_OTHER;
}

/* Cuts ":NUMBER" off the end of a text; 0 if it is not there. */
static uint32_t cut_number(char *text) {
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* Both a function's name ("get size") and its script's may have spaces. */
static char *space_before_script(char *text) {
    static const char *const beginnings[] = {" /", " file:", " node:", " http", " [", " <"};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(beginnings); i++) {
        char *space = strstr(text, beginnings[i]);
        if (space && (!found || space < found))
            found = space;
    }
    return found ? found : strrchr(text, ' ');
}

/* TIER FUNCTION " " SCRIPT ":" LINE ":" COLUMN; old versions have no column. WebAssembly has
 * FUNCTION "-" TIER alone. */
static void parse_v8(char *text, struct profile_location *location) {
    static const char *const wasm_tiers[] = {"-liftoff", "-turbofan"};
    text += strspn(text, "~^+*'");
    uint32_t column = cut_number(text), line = cut_number(text);
    char *space = column || *text == ' ' ? space_before_script(text) : NULL;
    if (space) {
        *space = '\0';
        location->file = space + 1 + (text_starts_with(space + 1, "file:///") ? 7 : 0);
        location->line = line ? line : column;
    }
    for (size_t i = 0; !space && i < COUNT_OF(wasm_tiers); i++)
        if (text_ends_with(text, wasm_tiers[i]))
            text[strlen(text) - strlen(wasm_tiers[i])] = '\0';
    location->function.short_name = *text ? text : ANONYMOUS;
}

/* QUALIFIED_NAME ":" FILE */
static void parse_python(char *text, struct profile_location *location) {
    char *colon = strchr(text, ':');
    if (colon) {
        *colon = '\0';
        location->file = colon + 1;
    }
    location->function.short_name = *text ? text : ANONYMOUS;
}

/* HotSpot writes "void a.B.run(int)", and .NET "void [App] A.B::Run(int32)[OptimizedTier1]". */
static const char *method_of_signature(char *text) {
    char *parameters = strchr(text, '(');
    bool dotnet = strstr(text, "] ") && strstr(text, "::");
    if (!parameters || !(dotnet || text_ends_with(parameters, ")")))
        return NULL;
    *parameters = '\0';
    char *method = dotnet ? strstr(text, "] ") : strchr(text, ' ');
    if (!method)
        return NULL;
    method += dotnet ? 2 : 1;
    return dotnet || (strchr(method, '.') && !strchr(method, ' ')) ? method : NULL;
}

struct profile_location script_name_parse(struct arena *arena, const char *name) {
    struct profile_location location = {{name, name}, .file = ""};
    char *copy = arena_strdup(arena, name);
    const char *script = after_v8_script_tag(name), *method;
    if (script)
        parse_v8(copy + (script - name), &location);
    else if (text_starts_with(name, PYTHON_PREFIX))
        parse_python(copy + strlen(PYTHON_PREFIX), &location);
    else if (is_v8_machinery(name) || text_equal(name, "Interpreter"))
        location.function.flags = FUNCTION_INTERPRETER;
    else if (text_starts_with(name, "_Z") || text_starts_with(name, "_R"))
        location.function = (struct profile_function){demangle(arena, name), ""};
    else if (script_name_dialect(name) == DIALECT_OTHER && (method = method_of_signature(copy)))
        location.function.short_name = method;
    return location;
}
