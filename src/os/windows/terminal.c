#include "os/terminal.h"

#include "os/windows/win32.h"

#include <io.h>

static HANDLE handle_of(FILE *stream) {
    return stream == stdout   ? GetStdHandle(STD_OUTPUT_HANDLE)
           : stream == stderr ? GetStdHandle(STD_ERROR_HANDLE)
                              : (HANDLE)_get_osfhandle(fileno(stream));
}

bool stream_is_terminal(FILE *stream) {
    return GetConsoleMode(handle_of(stream), &(DWORD){0});
}

/* The C library has no errno for it, and a pipe has no other way to fail. */
bool stream_lost_reader(FILE *stream) {
    return GetFileType(handle_of(stream)) == FILE_TYPE_PIPE;
}

/* Some consoles begin a new line as soon as the last column is filled, so it is left out. */
struct terminal_size terminal_size(FILE *stream) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(handle_of(stream), &screen))
        return (struct terminal_size){0};
    return (struct terminal_size){(size_t)(screen.srWindow.Right - screen.srWindow.Left),
                                  (size_t)(screen.srWindow.Bottom - screen.srWindow.Top + 1)};
}

bool terminal_wants_colour(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    return stream_is_terminal(stream) && !(no_colour && *no_colour);
}

/* The one pager that Windows has garbles UTF-8 and colours. */
FILE *pager_open(void) {
    return stdout;
}

void pager_close(FILE *pager) {
}
