#include "sampler/windows/calls.h"

enum { STUB_SIZE = 32 };

static const char *const waits[] = {
    "NtDelayExecution",
    "NtWaitForSingleObject",
    "NtWaitForMultipleObjects",
    "NtSignalAndWaitForSingleObject",
    "NtWaitForAlertByThreadId",
    "NtWaitForKeyedEvent",
    "NtWaitForWorkViaWorkerFactory",
    "NtWaitForDebugEvent",
    "NtRemoveIoCompletion",
    "NtRemoveIoCompletionEx",
    "NtUserGetMessage",
    "NtUserWaitMessage",
    "NtUserMsgWaitForMultipleObjectsEx",
};

void system_calls_find(struct system_calls *calls) {
    const HMODULE dlls[COUNT_OF(calls->dlls)] = {
        GetModuleHandleW(L"ntdll"),
        LoadLibraryExW(L"win32u.dll", NULL,
                       DONT_RESOLVE_DLL_REFERENCES | LOAD_LIBRARY_SEARCH_SYSTEM32)};
    for (size_t i = 0; i < COUNT_OF(dlls) && dlls[i]; i++) {
        const IMAGE_DOS_HEADER *image = (const void *)dlls[i];
        const IMAGE_NT_HEADERS *headers = (const void *)((const char *)image + image->e_lfanew);
        calls->dlls[i].start = (uintptr_t)image + headers->OptionalHeader.BaseOfCode;
        calls->dlls[i].size = headers->OptionalHeader.SizeOfCode;
        for (size_t j = 0; j < COUNT_OF(waits); j++) {
            FARPROC stub = GetProcAddress(dlls[i], waits[j]);
            if (stub)
                vec_push(&calls->waits, (uintptr_t)stub);
        }
    }
}

/* perch's own copy of the code is read. */
static bool follows_syscall(const struct system_calls *calls, uint64_t pc) {
    static const uint8_t instruction[] = {0x0f, 0x05};
    uint64_t before = pc - sizeof instruction;
    for (size_t i = 0; i < COUNT_OF(calls->dlls); i++)
        if (pc >= calls->dlls[i].start + sizeof instruction &&
            pc < calls->dlls[i].start + calls->dlls[i].size)
            return memcmp((const void *)before, instruction, sizeof instruction) == 0;
    return false;
}

enum thread_place system_calls_place(const struct system_calls *calls, const CONTEXT *context) {
    bool in_call = context->ContextFlags & CONTEXT_EXCEPTION_REPORTING
                       ? context->ContextFlags & CONTEXT_SERVICE_ACTIVE
                       : follows_syscall(calls, context->Rip);
    if (!in_call)
        return PLACE_USER;
    vec_each (stub, &calls->waits)
        if (context->Rip - *stub < STUB_SIZE)
            return PLACE_WAIT_CALL;
    return PLACE_CALL;
}

void system_calls_free(struct system_calls *calls) {
    vec_free(&calls->waits);
}
