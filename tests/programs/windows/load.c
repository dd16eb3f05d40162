/* Loads with known profiles, chosen by the first argument. */
#include "burn.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

enum { SLICE = 100000 };

FRAME void spin(int steps) {
    for (int step = 0; step < steps; step++) /* the hot line */
        __asm__ volatile("");
}

static double cpu_seconds(void) {
    ULARGE_INTEGER unused, system, user;
    GetThreadTimes(GetCurrentThread(), (FILETIME *)&unused, (FILETIME *)&unused,
                   (FILETIME *)&system, (FILETIME *)&user);
    return (double)(system.QuadPart + user.QuadPart) / 1e7;
}

static double real_seconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

/* The CPU clock is read only once it may have run out. Wine's server answers for it, and where the
 * two share a CPU, frequent questions would draw perch's looks to themselves. */
static bool has_time_left(double until, double *next_reading) {
    if (real_seconds() < *next_reading)
        return true;
    double left = until - cpu_seconds();
    *next_reading = real_seconds() + left;
    return left > 0;
}

#define FOR_CPU_SECONDS(seconds)                                     \
    for (double until = cpu_seconds() + (seconds), next_reading = 0; \
         has_time_left(until, &next_reading);)

FRAME void three_quarters(double seconds) {
    FOR_CPU_SECONDS (seconds * 0.75)
        spin(100 * SLICE);
}

FRAME void one_quarter(double seconds) {
    FOR_CPU_SECONDS (seconds * 0.25)
        spin(100 * SLICE);
}

/* One after the other, so that the answer holds however few looks a crowded machine allows. */
FRAME void quarters(double seconds) {
    three_quarters(seconds);
    one_quarter(seconds);
    NO_TAIL_CALL();
}

FRAME void work(double seconds) {
    FOR_CPU_SECONDS (seconds)
        spin(100 * SLICE);
}

static void name_thread(const wchar_t *name) {
    void *describe = GetProcAddress(GetModuleHandleA("kernelbase"), "SetThreadDescription");
    ((HRESULT(*)(HANDLE, const wchar_t *))describe)(GetCurrentThread(), name);
}

FRAME DWORD WINAPI sleeper(void *unused) {
    name_thread(L"dormouse");
    Sleep(INFINITE);
    return 0;
}

FRAME DWORD WINAPI blocked_reader(void *unused) {
    HANDLE exit, entrance;
    char byte;
    CreatePipe(&exit, &entrance, NULL, 0);
    return ReadFile(exit, &byte, 1, &(DWORD){0}, NULL) + 1;
}

FRAME DWORD WINAPI worker(void *seconds) {
    name_thread(L"Arbeiter-\u00e4");
    work(*(double *)seconds);
    return 0;
}

static HANDLE start(LPTHREAD_START_ROUTINE routine, void *argument) {
    return CreateThread(NULL, 0, routine, argument, 0, NULL);
}

FRAME void threads(double seconds) {
    start(sleeper, NULL);
    start(blocked_reader, NULL);
    ULONGLONG began = GetTickCount64();
    WaitForSingleObject(start(worker, &seconds), INFINITE);
    printf("%.3f\n", (double)(GetTickCount64() - began) / 1000);
}

FRAME void in_the_system(double seconds) {
    enum { SIZE = 16 << 20 };
    HANDLE file = CreateFileA("scratch", GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS,
                              FILE_FLAG_DELETE_ON_CLOSE, NULL);
    char *block = calloc(1, SIZE);
    WriteFile(file, block, SIZE, &(DWORD){0}, NULL);
    FOR_CPU_SECONDS (seconds)
        ReadFile(file, block, SIZE, &(DWORD){0}, &(OVERLAPPED){0});
    free(block);
}

FRAME void calls(double seconds) {
    work(seconds);
    in_the_system(seconds);
    NO_TAIL_CALL();
}

FRAME void descend(int depth, double seconds) {
    volatile char room[200] = "";
    if (depth)
        descend(depth - 1, seconds);
    else
        work(seconds);
    room[1] = room[0];
}

FRAME void deep(double seconds) {
    descend(1000, seconds);
    NO_TAIL_CALL();
}

/* Both DLLs ask for the same address. */
FRAME void use_plugin(const char *file, double seconds) {
    HMODULE plugin = LoadLibraryA(file);
    void *run = GetProcAddress(plugin, "run");
    FOR_CPU_SECONDS (seconds)
        ((void (*)(int))run)(20 * SLICE);
    FreeLibrary(plugin);
}

FRAME void first_plugin(double seconds) {
    use_plugin("first.dll", seconds);
    NO_TAIL_CALL();
}

FRAME void second_plugin(double seconds) {
    use_plugin("second.dll", seconds);
    NO_TAIL_CALL();
}

FRAME void plugins(double seconds) {
    for (int i = 0; i < 5; i++) {
        first_plugin(seconds / 10);
        second_plugin(seconds / 10);
    }
}

FRAME void parent(double seconds) {
    char line[64];
    snprintf(line, sizeof line, "load.exe quarters %f", seconds);
    PROCESS_INFORMATION child;
    CreateProcessA(NULL, line, NULL, NULL, FALSE, 0, NULL, NULL,
                   &(STARTUPINFOA){sizeof(STARTUPINFOA)}, &child);
    WaitForSingleObject(child.hProcess, INFINITE);
    work(seconds);
}

FRAME DWORD WINAPI serving(void *progress) {
    for (;; ++*(volatile LONG *)progress)
        spin(10 * SLICE);
    return 0;
}

/* For each line that it reads, says how often its busy thread is suspended, and whether it moves.
 * The line "child" starts one first, and "count" does not wait for it to move. */
FRAME void serve(double seconds) {
    static volatile LONG progress;
    DWORD tid;
    HANDLE thread = CreateThread(NULL, 0, serving, (void *)&progress, 0, &tid);
    printf("%lu %lu\n", GetCurrentProcessId(), tid);
    for (char line[64]; fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
        if (strcmp(line, "child\n") == 0)
            parent(seconds);
        LONG before = progress;
        int counts_only = strcmp(line, "count\n") == 0;
        for (int i = 0; i < 1000 && progress == before && !counts_only; i++)
            Sleep(5);
        DWORD suspensions = SuspendThread(thread);
        ResumeThread(thread);
        printf("%lu%s\n", suspensions, counts_only || progress == before ? "" : " moves");
    }
}

static void refuse_everyone(double seconds) {
    ACL nobody;
    SECURITY_DESCRIPTOR rules;
    InitializeAcl(&nobody, sizeof nobody, ACL_REVISION);
    InitializeSecurityDescriptor(&rules, SECURITY_DESCRIPTOR_REVISION);
    SetSecurityDescriptorDacl(&rules, TRUE, &nobody, FALSE);
    SetKernelObjectSecurity(GetCurrentProcess(), DACL_SECURITY_INFORMATION, &rules);
    serve(seconds);
}

/* In hexadecimal, as no code page has them all. */
static void echo(wchar_t **words) {
    for (; *words; words++, putchar('\n'))
        for (const wchar_t *unit = *words; *unit; unit++)
            printf("%04x", *unit);
}

int wmain(int argc, wchar_t **argv) {
    static const struct {
        const wchar_t *name;
        void (*run)(double seconds);
    } loads[] = {
        {L"quarters", quarters}, {L"threads", threads}, {L"calls", calls},
        {L"deep", deep},         {L"plugins", plugins}, {L"parent", parent},
        {L"serve", serve},       {L"work", work},       {L"private", refuse_everyone},
    };
    if (argc < 3)
        return 2;
    if (wcscmp(argv[1], L"exit") == 0)
        return (int)wcstoul(argv[2], NULL, 0);
    if (wcscmp(argv[1], L"echo") == 0)
        echo(argv + 2);
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++)
        if (wcscmp(argv[1], loads[i].name) == 0)
            loads[i].run(wcstod(argv[2], NULL));
    return 0;
}
