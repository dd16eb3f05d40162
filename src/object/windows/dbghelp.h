/* DbgHelp, loaded when a PDB is first wanted. A newer copy beside perch.exe goes before the
 * system's, which cannot reach symbol servers. */
#ifndef PERCH_OBJECT_WINDOWS_DBGHELP_H
#define PERCH_OBJECT_WINDOWS_DBGHELP_H

#include "os/windows/win32.h"

#include <dbghelp.h>

#define DBGHELP_FUNCTION(name) __typeof__(name) *(name) /* NOLINT(*-macro-parentheses) */

struct dbghelp {
    DBGHELP_FUNCTION(SymSetOptions);
    DBGHELP_FUNCTION(SymInitializeW);
    DBGHELP_FUNCTION(SymCleanup);
    DBGHELP_FUNCTION(SymLoadModuleExW);
    DBGHELP_FUNCTION(SymGetModuleInfoW64);
    DBGHELP_FUNCTION(SymFromAddrW);
    DBGHELP_FUNCTION(SymGetLineFromAddrW64);
    /* Since Windows 8; MinGW's headers lack them. */
    DWORD (*SymAddrIncludeInlineTrace)(HANDLE session, DWORD64 address);
    BOOL(*SymQueryInlineTrace)
    (HANDLE session, DWORD64 start, DWORD start_context, DWORD64 start_return, DWORD64 address,
     DWORD *context, DWORD *frame_index);
    BOOL(*SymFromInlineContextW)
    (HANDLE session, DWORD64 address, ULONG context, DWORD64 *displacement, SYMBOL_INFOW *symbol);
    BOOL(*SymGetLineFromInlineContextW)
    (HANDLE session, DWORD64 address, ULONG context, DWORD64 module, DWORD *displacement,
     IMAGEHLP_LINEW64 *line);
};

bool dbghelp_load(struct dbghelp *dbghelp, struct error *error);

#endif
