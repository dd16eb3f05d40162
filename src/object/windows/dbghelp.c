#include "object/windows/dbghelp.h"

#include "os/library.h"

bool dbghelp_load(struct dbghelp *dbghelp, struct error *error) {
    static const struct library_function functions[] = {
        LIBRARY_FUNCTION(struct dbghelp, SymSetOptions),
        LIBRARY_FUNCTION(struct dbghelp, SymInitializeW),
        LIBRARY_FUNCTION(struct dbghelp, SymCleanup),
        LIBRARY_FUNCTION(struct dbghelp, SymLoadModuleExW),
        LIBRARY_FUNCTION(struct dbghelp, SymGetModuleInfoW64),
        LIBRARY_FUNCTION(struct dbghelp, SymFromAddrW),
        LIBRARY_FUNCTION(struct dbghelp, SymGetLineFromAddrW64),
        LIBRARY_FUNCTION(struct dbghelp, SymAddrIncludeInlineTrace),
        LIBRARY_FUNCTION(struct dbghelp, SymQueryInlineTrace),
        LIBRARY_FUNCTION(struct dbghelp, SymFromInlineContextW),
        LIBRARY_FUNCTION(struct dbghelp, SymGetLineFromInlineContextW),
    };
    if (!library_load("dbghelp.dll", "the Debugging Tools for Windows", functions,
                      COUNT_OF(functions), dbghelp, error))
        return error_prefix(error, "PDBs are not read");
    /* The path that an image gives for its PDB may be any machine's share, so it is not followed.
     */
    dbghelp->SymSetOptions(SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_EXACT_SYMBOLS |
                           SYMOPT_IGNORE_CVREC | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    return true;
}
