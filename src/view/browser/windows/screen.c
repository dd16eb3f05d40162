/* The screen as a console buffer of its own, so that the user's stays as it is. */
#include "view/browser/screen.h"

#include "base/text.h"
#include "os/wakeup.h"
#include "os/windows/win32.h"
#include "view/escape.h"

enum { WHITE = FOREGROUND_RED | FOREGROUND_GREEN | FOREGROUND_BLUE };

struct screen {
    HANDLE keys, buffer, original;
    DWORD key_mode;
    WORD plain;
    int stop_fd;
    bool stopped;
    SMALL_RECT window;
    struct screen_size size;
    VEC(CHAR_INFO) cells;
    struct buffer printable;
};

struct screen *screen_open(int stop_fd, struct error *error) {
    HANDLE buffer =
        CreateConsoleScreenBuffer(GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                  NULL, CONSOLE_TEXTMODE_BUFFER, NULL);
    if (buffer == INVALID_HANDLE_VALUE || !SetConsoleActiveScreenBuffer(buffer)) {
        error_fill_windows(error, GetLastError(), "this console cannot be drawn on");
        handle_close(buffer);
        return NULL;
    }
    struct screen *screen = xcalloc(1, sizeof *screen);
    *screen = (struct screen){GetStdHandle(STD_INPUT_HANDLE), buffer,
                              GetStdHandle(STD_OUTPUT_HANDLE), .stop_fd = stop_fd};
    GetConsoleMode(screen->keys, &screen->key_mode);
    /* Ctrl-C comes as a key, so that the console is always given back. */
    const DWORD kept = ENABLE_EXTENDED_FLAGS | ENABLE_QUICK_EDIT_MODE | ENABLE_INSERT_MODE;
    SetConsoleMode(screen->keys, (screen->key_mode & kept) | ENABLE_WINDOW_INPUT);
    SetConsoleCursorInfo(buffer, &(CONSOLE_CURSOR_INFO){1, false});
    return screen;
}

void screen_close(struct screen *screen) {
    if (!screen)
        return;
    SetConsoleMode(screen->keys, screen->key_mode);
    SetConsoleActiveScreenBuffer(screen->original);
    CloseHandle(screen->buffer);
    vec_free(&screen->cells);
    vec_free(&screen->printable);
    free(screen);
}

struct screen_size screen_begin(struct screen *screen) {
    CONSOLE_SCREEN_BUFFER_INFO facts = {.wAttributes = WHITE};
    GetConsoleScreenBufferInfo(screen->buffer, &facts);
    screen->window = facts.srWindow;
    screen->plain = facts.wAttributes & 0xff;
    screen->size = (struct screen_size){facts.srWindow.Right - facts.srWindow.Left + 1,
                                        facts.srWindow.Bottom - facts.srWindow.Top + 1};
    vec_resize(&screen->cells, (size_t)screen->size.columns * screen->size.rows);
    vec_each (cell, &screen->cells)
        *cell = (CHAR_INFO){{' '}, screen->plain};
    return screen->size;
}

static WORD colours_of(const struct screen *screen, enum ink ink, bool reversed) {
    static const WORD inks[] = {
        [INK_RED] = FOREGROUND_RED,
        [INK_GREEN] = FOREGROUND_GREEN,
        [INK_YELLOW] = FOREGROUND_RED | FOREGROUND_GREEN,
        [INK_MAGENTA] = FOREGROUND_RED | FOREGROUND_BLUE,
        [INK_CYAN] = FOREGROUND_GREEN | FOREGROUND_BLUE,
    };
    const char *no_colour = getenv("NO_COLOR");
    if (reversed)
        return (WORD)(screen->plain >> 4 | (screen->plain & 0xf) << 4);
    if (ink == INK_PLAIN || ink == INK_BOLD || (no_colour && *no_colour))
        return screen->plain | (ink == INK_BOLD ? FOREGROUND_INTENSITY : 0);
    return (screen->plain & 0xf0) | FOREGROUND_INTENSITY | inks[ink];
}

/* A cell holds one UTF-16 unit, and consoles do not agree on how wide characters take two. */
void screen_put(struct screen *screen, struct place *place, int width, enum ink ink,
                const char *text) {
    if (place->row < 0 || place->row >= screen->size.rows || place->column < 0)
        return;
    int end = place->column + MIN_OF(width, screen->size.columns - place->column);
    WORD colours = colours_of(screen, ink, place->reversed);
    screen->printable.count = 0;
    buffer_append_printable(&screen->printable, text);
    for (const char *next = buffer_text(&screen->printable); *next;) {
        uint32_t code_point = '?';
        size_t length = MAX_OF(utf8_decode(next, &code_point), (size_t)1);
        char character[5] = "";
        memcpy(character, next, length);
        next += length;
        int columns = (int)text_width(character);
        if (place->column + columns > end)
            break;
        WCHAR shown = columns == 1 && code_point <= 0xffff ? (WCHAR)code_point : '?';
        while (columns--)
            screen->cells.items[place->row * screen->size.columns + place->column++] =
                (CHAR_INFO){{shown}, colours};
    }
}

void screen_bar(struct screen *screen, int row) {
    for (int column = 0; row >= 0 && row < screen->size.rows && column < screen->size.columns;
         column++)
        screen->cells.items[row * screen->size.columns + column] =
            (CHAR_INFO){{' '}, colours_of(screen, INK_PLAIN, true)};
}

/* 0 for a key that means nothing by itself. */
static int press_of(const KEY_EVENT_RECORD *key) {
    static const int presses[] = {
        [VK_UP] = PRESS_UP,        [VK_DOWN] = PRESS_DOWN,      [VK_LEFT] = PRESS_LEFT,
        [VK_RIGHT] = PRESS_RIGHT,  [VK_PRIOR] = PRESS_PAGE_UP,  [VK_NEXT] = PRESS_PAGE_DOWN,
        [VK_HOME] = PRESS_HOME,    [VK_END] = PRESS_END,        [VK_F1] = PRESS_HELP,
        [VK_RETURN] = PRESS_ENTER, [VK_BACK] = PRESS_BACKSPACE, [VK_ESCAPE] = PRESS_ESCAPE,
    };
    WORD code = key->wVirtualKeyCode;
    WCHAR character = key->uChar.UnicodeChar;
    if (code == VK_TAB && key->dwControlKeyState & SHIFT_PRESSED)
        return PRESS_BACK_TAB;
    if (code < COUNT_OF(presses) && presses[code])
        return presses[code];
    if (IS_HIGH_SURROGATE(character) || IS_LOW_SURROGATE(character))
        return 0;
    return character == PRESS_CONTROL('C') ? PRESS_STOP : character;
}

static int next_press(const struct screen *screen, int fd) {
    const int fds[] = {fd_of_handle(screen->keys), fd, screen->stop_fd};
    unsigned readable = wait_for_any(fds, COUNT_OF(fds), UINT64_MAX);
    INPUT_RECORD input = {0};
    if (readable & 4 || (readable & 1 && !ReadConsoleInputW(screen->keys, &input, 1, &(DWORD){0})))
        return PRESS_STOP;
    if (input.EventType == KEY_EVENT && input.Event.KeyEvent.bKeyDown)
        return press_of(&input.Event.KeyEvent);
    if (input.EventType == WINDOW_BUFFER_SIZE_EVENT)
        return PRESS_OTHER;
    return readable & 2 ? PRESS_READABLE : 0;
}

int screen_wait(struct screen *screen, int fd) {
    if (screen->stopped)
        return PRESS_STOP;
    SMALL_RECT window = screen->window;
    WriteConsoleOutputW(screen->buffer, screen->cells.items,
                        (COORD){(SHORT)screen->size.columns, (SHORT)screen->size.rows}, (COORD){0},
                        &window);
    int press = 0;
    while (!press)
        press = next_press(screen, fd);
    screen->stopped = press == PRESS_STOP;
    return press;
}
