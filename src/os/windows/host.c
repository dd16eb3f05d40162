#include "os/host.h"

#include "os/windows/win32.h"

#include <stdio.h>

static void describe_system(struct host_facts *host) {
    /* GetVersionEx tells a program only of versions that its manifest names. */
    LONG (*get_version)(OSVERSIONINFOW *) = system_function("ntdll", "RtlGetVersion");
    const char *(*get_wine_version)(void) = system_function("ntdll", "wine_get_version");
    OSVERSIONINFOW version = {sizeof version};
    get_version(&version);
    snprintf(host->system, sizeof host->system, "Windows %lu.%lu.%lu%s%s", version.dwMajorVersion,
             version.dwMinorVersion, version.dwBuildNumber, get_wine_version ? " on Wine " : "",
             get_wine_version ? get_wine_version() : "");
}

struct host_facts host_facts(void) {
    struct host_facts host = {.cpu_count = (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)};
    wchar_t wide[sizeof host.name] = L"";
    GetComputerNameExW(ComputerNameDnsHostname, wide, &(DWORD){COUNT_OF(wide)});
    char *name = utf8_from_wide(wide);
    snprintf(host.name, sizeof host.name, "%s", name);
    free(name);
    describe_system(&host);
    return host;
}
