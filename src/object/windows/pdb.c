#include "object/pe/pdb.h"

#include "base/text.h"
#include "object/debug_file.h"
#include "object/demangle.h"
#include "object/windows/dbghelp.h"
#include "os/file_facts.h"

#include <io.h>

/* Each PDB has a session of its own, in which its image is taken to lie here. */
#define BASE UINT64_C(0x10000000)

enum { TAG_FUNCTION = 5, INLINING_DEPTH_LIMIT = 256 };

const bool pdb_is_supported = true;

struct pdb {
    struct dbghelp dbghelp;
    HANDLE session; /* any value will do that is no process */
    union {
        SYMBOL_INFOW symbol;
        char room[sizeof(SYMBOL_INFOW) + MAX_SYM_NAME * sizeof(wchar_t)];
    };
};

static void add_folder_of(const char *path, string_vec *folders) {
    char *folder = xstrndup(path, (size_t)(path_basename(path) - path));
    for (char *slash = folder; (slash = strchr(slash, '/'));)
        *slash = '\\';
    vec_push(folders, folder);
}

/* Beside the image, and where the linker wrote it if that is on a drive. */
static void list_near_folders(const struct pe_file *file, string_vec *folders) {
    const char *written = file->headers.codeview.pdb_path;
    add_folder_of(binary_path(file->binary), folders);
    if (written[0] && written[1] == ':' && !strpbrk(written, ";*"))
        add_folder_of(written, folders);
}

static wchar_t *symbol_path(const string_vec *near_folders) {
    static const char *const variables[] = {DEBUG_FOLDERS_VARIABLE, "_NT_SYMBOL_PATH",
                                            "_NT_ALT_SYMBOL_PATH"};
    struct buffer path = {0};
    vec_each (folder, near_folders)
        buffer_printf(&path, "%s%s", path.count ? ";" : "", **folder ? *folder : ".");
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char *value = environment_get(variables[i]);
        if (value && *value)
            buffer_printf(&path, ";%s", value);
        free(value);
    }
    wchar_t *wide = wide_from_utf8(buffer_text(&path));
    vec_free(&path);
    return wide;
}

/* DbgHelp is given the open file, as another build may be at its path by now. */
static bool load_module(struct pdb *pdb, const struct pe_file *file) {
    const struct pe_codeview *codeview = &file->headers.codeview;
    wchar_t *path = wide_path(binary_path(file->binary));
    IMAGEHLP_MODULEW64 module = {sizeof module};
    bool loaded =
        pdb->dbghelp.SymLoadModuleExW(pdb->session, (HANDLE)_get_osfhandle(binary_fd(file->binary)),
                                      path, NULL, BASE, file->headers.stamp.image_size, NULL, 0) &&
        pdb->dbghelp.SymGetModuleInfoW64(pdb->session, BASE, &module);
    free(path);
    return loaded && module.SymType == SymPdb && !module.PdbUnmatched &&
           memcmp(&module.PdbSig70, codeview->guid, sizeof codeview->guid) == 0;
}

static void warn_of_other_build(const struct pe_file *file, const string_vec *folders,
                                struct error *warning) {
    vec_each (folder, folders) {
        char *path = xasprintf("%s%s", *folder, path_basename(file->headers.codeview.pdb_path));
        if (file_facts_at(path).size)
            error_fill(warning, 0, false, "%s does not match %s or cannot be read, and is not used",
                       path, binary_path(file->binary));
        free(path);
    }
}

static bool begin_session(struct pdb *pdb, const string_vec *folders, struct error *error) {
    wchar_t *path = symbol_path(folders);
    if (pdb->dbghelp.SymInitializeW(pdb, path, FALSE))
        pdb->session = pdb;
    else
        error_fill_windows(error, GetLastError(), "PDBs are not read: DbgHelp does not start");
    free(path);
    return pdb->session;
}

struct pdb *pdb_open(const struct pe_file *file, struct error *warning) {
    struct pdb *pdb = xcalloc(1, sizeof *pdb);
    string_vec folders = {0};
    list_near_folders(file, &folders);
    if (!dbghelp_load(&pdb->dbghelp, warning) || !begin_session(pdb, &folders, warning) ||
        !load_module(pdb, file)) {
        if (pdb->session)
            warn_of_other_build(file, &folders, warning);
        pdb_close(pdb);
        pdb = NULL;
    }
    string_vec_free(&folders);
    return pdb;
}

void pdb_close(struct pdb *pdb) {
    if (pdb && pdb->session)
        pdb->dbghelp.SymCleanup(pdb->session);
    free(pdb);
}

static SYMBOL_INFOW *fresh_symbol(struct pdb *pdb) {
    memset(pdb->room, 0, sizeof pdb->room);
    pdb->symbol.SizeOfStruct = sizeof pdb->symbol;
    pdb->symbol.MaxNameLen = MAX_SYM_NAME;
    return &pdb->symbol;
}

/* Only a public symbol is mangled. */
static const char *name_of(const SYMBOL_INFOW *symbol, struct arena *arena) {
    char *text = utf8_from_wide(symbol->Name);
    const char *name =
        *text == '?' || *text == '_' ? demangle(arena, text) : arena_strdup(arena, text);
    free(text);
    return name;
}

static void take_line(struct profile_location *location, const IMAGEHLP_LINEW64 *line,
                      struct arena *arena) {
    enum { HIDDEN_LINE = 0xf00f00 }; /* and 0xfeefee: code that a debugger should pass over */
    char *file = utf8_path(line->FileName);
    location->file = arena_strdup(arena, file);
    location->line = line->LineNumber < HIDDEN_LINE ? line->LineNumber : 0;
    free(file);
}

static bool find_symbol(struct pdb *pdb, uint64_t address) {
    DWORD64 displacement;
    return pdb->dbghelp.SymFromAddrW(pdb->session, BASE + address, &displacement,
                                     fresh_symbol(pdb));
}

/* DbgHelp answers with the nearest symbol before an address, however far that is. Only a private
 * symbol has a true size; a public one counts where the file's own tables start a function. */
static bool find_function(struct pdb *pdb, uint64_t address, const struct profile_function *known,
                          struct arena *arena, struct profile_function *function) {
    const SYMBOL_INFOW *symbol = &pdb->symbol;
    if (find_symbol(pdb, address) && symbol->Tag == TAG_FUNCTION &&
        BASE + address - symbol->Address < symbol->Size)
        *function = (struct profile_function){name_of(symbol, arena), "", symbol->Address - BASE,
                                              symbol->Size};
    else if (known->size && find_symbol(pdb, known->start) &&
             symbol->Address == BASE + known->start)
        *function = (struct profile_function){
            name_of(symbol, arena), "", known->start,
            symbol->Tag == TAG_FUNCTION && symbol->Size ? symbol->Size : known->size};
    else
        return false;
    return true;
}

/* Contexts count up from the innermost. */
static void add_inlined(struct pdb *pdb, uint64_t at, struct arena *arena,
                        location_vec *locations) {
    const struct dbghelp *dbghelp = &pdb->dbghelp;
    DWORD depth = dbghelp->SymAddrIncludeInlineTrace(pdb->session, at), context, index;
    if (!depth || depth > INLINING_DEPTH_LIMIT ||
        !dbghelp->SymQueryInlineTrace(pdb->session, at, 0, at, at, &context, &index))
        return;
    for (; depth--; context++) {
        DWORD64 displacement;
        DWORD within;
        IMAGEHLP_LINEW64 line = {sizeof line};
        if (!dbghelp->SymFromInlineContextW(pdb->session, at, context, &displacement,
                                            fresh_symbol(pdb)))
            continue;
        struct profile_location location = {{name_of(&pdb->symbol, arena), ""}, ""};
        if (dbghelp->SymGetLineFromInlineContextW(pdb->session, at, context, 0, &within, &line))
            take_line(&location, &line, arena);
        vec_push(locations, location);
    }
}

void pdb_locate(struct pdb *pdb, uint64_t address, const struct profile_function *known,
                struct arena *arena, location_vec *locations) {
    struct profile_location real = {.file = ""};
    if (!find_function(pdb, address, known, arena, &real.function))
        return;
    if (pdb->symbol.Tag == TAG_FUNCTION) {
        DWORD within;
        IMAGEHLP_LINEW64 line = {sizeof line};
        add_inlined(pdb, BASE + address, arena, locations);
        if (pdb->dbghelp.SymGetLineFromAddrW64(pdb->session, BASE + address, &within, &line))
            take_line(&real, &line, arena);
    } else if (known->name && !(known->flags & FUNCTION_UNNAMED)) {
        return; /* an export or a thunk, as well named already */
    }
    vec_push(locations, real);
}
