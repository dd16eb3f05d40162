#include "os/windows/relay.h"

#include "base/text.h"
#include "os/terminal.h"
#include "os/windows/win32.h"

#include <fcntl.h>
#include <io.h>

enum { BLOCK_SIZE = 4096, LONGEST_SEQUENCE = 16, ESCAPE = 0x1b };

struct relay {
    HANDLE pipe, console, thread;
    WORD plain; /* the console's colours */
};

/* A global, as exit handlers take no argument. */
static struct relay relay;

/* Not every console knows escape sequences, and its mode too is shared with the command. */
static void set_colour(unsigned long code) {
    const WORD all = FOREGROUND_RED | FOREGROUND_GREEN | FOREGROUND_BLUE | FOREGROUND_INTENSITY;
    WORD ground = relay.plain & ~all, colours = relay.plain;
    if (code == 1)
        colours |= FOREGROUND_INTENSITY;
    else if (code == 2)
        colours = ground | FOREGROUND_INTENSITY;
    else if (code >= 30 && code <= 37)
        colours = ground | FOREGROUND_INTENSITY | ((code - 30) & 1 ? FOREGROUND_RED : 0) |
                  ((code - 30) & 2 ? FOREGROUND_GREEN : 0) |
                  ((code - 30) & 4 ? FOREGROUND_BLUE : 0);
    SetConsoleTextAttribute(relay.console, colours);
}

static void write_text(const char *text, size_t size) {
    wchar_t wide[BLOCK_SIZE];
    int length = MultiByteToWideChar(CP_UTF8, 0, text, (int)size, wide, BLOCK_SIZE);
    WriteConsoleW(relay.console, wide, (DWORD)length, &(DWORD){0}, NULL);
}

/* How many of the bytes make whole characters. */
static size_t whole_size(const char *text, size_t size) {
    for (size_t back = 1; back <= 3 && back <= size; back++) {
        uint8_t byte = (uint8_t)text[size - back];
        size_t needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
        if ((byte & 0xc0) != 0x80)
            return needed > back ? size - back : size;
    }
    return size;
}

/* Shows a colour or a run of text, and gives its size; 0 if the rest of it has yet to come. */
static size_t show_part(const char *text, size_t size) {
    if (*text != ESCAPE) {
        const char *escape = memchr(text, ESCAPE, size);
        size = escape ? (size_t)(escape - text) : whole_size(text, size);
        write_text(text, size);
        return size;
    }
    const char *end = memchr(text, 'm', MIN_OF(size, LONGEST_SEQUENCE));
    if (!end)
        return size >= LONGEST_SEQUENCE;
    set_colour(strtoul(text + 2, NULL, 10));
    return (size_t)(end - text) + 1;
}

static DWORD WINAPI run(void *unused) {
    char block[BLOCK_SIZE + 2] = "";
    size_t held = 0;
    for (DWORD size; ReadFile(relay.pipe, block + held, (DWORD)(BLOCK_SIZE - held), &size, NULL);) {
        size_t done = 0, part = 1;
        for (held += size; done < held && part; done += part)
            part = show_part(block + done, held - done);
        held -= done;
        memmove(block, block + done, held);
    }
    return 0;
}

/* The C library takes the standard handle along when a descriptor is replaced. */
static void divert(FILE *stream, DWORD standard, int pipe) {
    HANDLE console = standard_handle_copy(fileno(stream));
    SetHandleInformation(console, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    _dup2(pipe, fileno(stream));
    SetHandleInformation((HANDLE)_get_osfhandle(fileno(stream)), HANDLE_FLAG_INHERIT, 0);
    SetStdHandle(standard, console);
    setvbuf(stream, NULL, _IONBF, 0);
    relay.console = console;
}

static void finish(void) {
    fclose(stdout);
    fclose(stderr);
    WaitForSingleObject(relay.thread, INFINITE);
}

void relay_start(void) {
    bool output = stream_is_terminal(stdout), errors = stream_is_terminal(stderr);
    HANDLE entrance;
    if (!(output || errors) || !CreatePipe(&relay.pipe, &entrance, NULL, 16 * BLOCK_SIZE))
        return;
    int pipe = _open_osfhandle((intptr_t)entrance, _O_WRONLY | _O_BINARY);
    relay.thread = CreateThread(NULL, 0, run, NULL, 0, NULL);
    if (relay.thread && output)
        divert(stdout, STD_OUTPUT_HANDLE, pipe);
    if (relay.thread && errors)
        divert(stderr, STD_ERROR_HANDLE, pipe);
    _close(pipe);
    CONSOLE_SCREEN_BUFFER_INFO screen = {.wAttributes =
                                             FOREGROUND_RED | FOREGROUND_GREEN | FOREGROUND_BLUE};
    GetConsoleScreenBufferInfo(relay.console, &screen);
    relay.plain = screen.wAttributes;
    atexit(finish);
}
