/* The screen through ncursesw, which is loaded only when a browser opens. */
#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1

#include "base/text.h"
#include "os/console.h"
#include "os/library.h"
#include "os/terminal.h"
#include "view/browser/screen.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <wchar.h>

enum { ESCAPE_MILLISECONDS = 25 };

/* clang-format off */
#define CURSES_FUNCTIONS(EACH)                                                                    \
    EACH(newterm) EACH(delscreen) EACH(endwin) EACH(newwin) EACH(cbreak) EACH(noecho)             \
    EACH(keypad) EACH(nodelay) EACH(curs_set) EACH(set_escdelay) EACH(has_colors)                 \
    EACH(start_color) EACH(use_default_colors) EACH(init_pair) EACH(COLOR_PAIR) EACH(resize_term) \
    EACH(getmaxx) EACH(getmaxy) EACH(werase) EACH(wmove) EACH(wattrset) EACH(waddnwstr)           \
    EACH(whline) EACH(clearok) EACH(wrefresh) EACH(wget_wch) EACH(tigetstr)
/* clang-format on */
#define AS_MEMBER(name) __typeof__(name) *(name);
#define AS_ROW(name) LIBRARY_FUNCTION(struct curses, name),

struct curses {
    CURSES_FUNCTIONS(AS_MEMBER)
};

struct screen {
    struct curses curses;
    struct console *console;
    SCREEN *terminal;
    WINDOW *window;
    int stop_fd;
    bool colour, unicode, stopped, given_back;
    struct screen_size size;
    struct buffer printable;
    VEC(wchar_t) characters;
};

static bool is_unicode_locale(void) {
    return text_equal(nl_langinfo(CODESET), "UTF-8");
}

/* As in containers, there may be no locale, or one that is not installed; terminals speak UTF-8 all
 * the same. Only a locale that was asked for and says otherwise gets ASCII. */
static bool choose_locale(void) {
    bool installed = setlocale(LC_CTYPE, "");
    bool asked_for = getenv("LC_ALL") || getenv("LC_CTYPE") || getenv("LANG");
    if (!is_unicode_locale() && !(installed && asked_for))
        setlocale(LC_CTYPE, "C.UTF-8");
    return is_unicode_locale();
}

static void choose_colours(struct screen *screen) {
    static const short colours[] = {
        [INK_RED] = COLOR_RED,         [INK_GREEN] = COLOR_GREEN, [INK_YELLOW] = COLOR_YELLOW,
        [INK_MAGENTA] = COLOR_MAGENTA, [INK_CYAN] = COLOR_CYAN,
    };
    const struct curses *curses = &screen->curses;
    screen->colour = terminal_wants_colour(stdout) && curses->has_colors() &&
                     curses->start_color() == OK && curses->use_default_colors() == OK;
    for (size_t ink = INK_RED; screen->colour && ink < COUNT_OF(colours); ink++)
        curses->init_pair((short)ink, colours[ink], -1);
}

static bool take_terminal(struct screen *screen, struct error *error) {
    const struct curses *curses = &screen->curses;
    screen->unicode = choose_locale();
    screen->terminal = curses->newterm(NULL, stdout, stdin);
    if (!screen->terminal)
        return error_set(error,
                         "the terminal '%s' is not known here: install the package "
                         "ncurses-term, or set TERM=xterm",
                         getenv("TERM"));
    if (!curses->tigetstr("cup") || !(screen->window = curses->newwin(0, 0, 0, 0)))
        return error_set(error, "the terminal '%s' cannot be drawn on", getenv("TERM"));
    curses->cbreak();
    curses->noecho();
    curses->curs_set(0);
    curses->set_escdelay(ESCAPE_MILLISECONDS);
    curses->keypad(screen->window, true);
    curses->nodelay(screen->window, true);
    choose_colours(screen);
    return true;
}

static void follow_size(struct screen *screen) {
    struct terminal_size size = terminal_size(stdout);
    if (size.rows && size.columns)
        screen->curses.resize_term((int)size.rows, (int)size.columns);
    screen->curses.clearok(screen->window, true);
}

struct screen *screen_open(int stop_fd, struct error *error) {
    static const struct library_function functions[] = {CURSES_FUNCTIONS(AS_ROW)};
    struct screen *screen = xcalloc(1, sizeof *screen);
    screen->stop_fd = stop_fd;
    if (library_load("libncursesw.so.6", "libncursesw6", functions, COUNT_OF(functions),
                     &screen->curses, error) &&
        (screen->console = console_open(stop_fd < 0, error)) && take_terminal(screen, error)) {
        follow_size(screen);
        return screen;
    }
    screen_close(screen);
    return NULL;
}

void screen_close(struct screen *screen) {
    if (!screen)
        return;
    if (screen->terminal && !screen->given_back)
        screen->curses.endwin();
    if (screen->terminal)
        screen->curses.delscreen(screen->terminal);
    console_close(screen->console);
    vec_free(&screen->printable);
    vec_free(&screen->characters);
    free(screen);
}

struct screen_size screen_begin(struct screen *screen) {
    const struct curses *curses = &screen->curses;
    curses->werase(screen->window);
    screen->size =
        (struct screen_size){curses->getmaxx(screen->window), curses->getmaxy(screen->window)};
    return screen->size;
}

static wchar_t shown_character(const struct screen *screen, wchar_t character) {
    static const wchar_t signs[] = L"±µ…├└│▸▾←→↑↓·", stand_ins[] = L"~u~|`|+-<>^v.";
    if (character < 0x80 || (screen->unicode && wcwidth(character) >= 0))
        return character;
    const wchar_t *sign = wcschr(signs, character);
    return sign ? stand_ins[sign - signs] : L'?';
}

/* Fills in as many characters as fit, and returns their width. */
static int convert(struct screen *screen, const char *text, int room) {
    int used = 0;
    screen->printable.count = screen->characters.count = 0;
    buffer_append_printable(&screen->printable, text);
    for (const char *next = buffer_text(&screen->printable); *next;) {
        uint32_t code_point = '?';
        size_t length = utf8_decode(next, &code_point);
        next += length ? length : 1;
        wchar_t character = shown_character(screen, (wchar_t)code_point);
        int width = wcwidth(character);
        if (used + width > room)
            break;
        /* A leading accent would land on the text before it. */
        if (width || used)
            vec_push(&screen->characters, character);
        used += width;
    }
    return used;
}

static int attributes_of(const struct screen *screen, enum ink ink, bool reversed) {
    if (reversed)
        return (int)(A_REVERSE | (ink == INK_BOLD ? A_BOLD : 0));
    if (ink == INK_BOLD || ink == INK_FAINT)
        return (int)(ink == INK_BOLD ? A_BOLD : A_DIM);
    return screen->colour ? screen->curses.COLOR_PAIR((int)ink) : 0;
}

void screen_put(struct screen *screen, struct place *place, int width, enum ink ink,
                const char *text) {
    const struct curses *curses = &screen->curses;
    int used = convert(screen, text, MIN_OF(width, screen->size.columns - place->column));
    if (used && curses->wmove(screen->window, place->row, place->column) == OK) {
        curses->wattrset(screen->window, attributes_of(screen, ink, place->reversed));
        curses->waddnwstr(screen->window, screen->characters.items, (int)screen->characters.count);
    }
    place->column += used;
}

void screen_bar(struct screen *screen, int row) {
    if (screen->curses.wmove(screen->window, row, 0) == OK)
        screen->curses.whline(screen->window, ' ' | A_REVERSE, screen->size.columns);
}

static int press_of_function_key(wint_t key) {
    static const struct {
        wint_t key;
        int press;
    } keys[] = {
        {KEY_UP, PRESS_UP},       {KEY_DOWN, PRESS_DOWN},     {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT}, {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},   {KEY_END, PRESS_END},       {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_F(1), PRESS_HELP},   {KEY_ENTER, PRESS_ENTER},   {KEY_BACKSPACE, PRESS_BACKSPACE},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].key == key)
            return keys[i].press;
    return PRESS_OTHER;
}

static bool read_key(struct screen *screen, int *press) {
    wint_t key = 0;
    int kind = screen->curses.wget_wch(screen->window, &key);
    *press = kind == KEY_CODE_YES ? press_of_function_key(key)
             : key == '\b'        ? PRESS_BACKSPACE
             : key == '\r'        ? PRESS_ENTER
                                  : (int)key;
    if (*press == PRESS_CONTROL('L'))
        follow_size(screen);
    return kind != ERR;
}

static void suspend(struct screen *screen) {
    screen->curses.endwin();
    screen->stopped = screen->given_back = !console_suspend(screen->console, screen->stop_fd);
}

int screen_wait(struct screen *screen, int fd) {
    if (!screen->stopped)
        screen->curses.wrefresh(screen->window);
    for (int press; !screen->stopped;) {
        if (read_key(screen, &press))
            return press;
        enum console_news news = console_wait(screen->console, screen->stop_fd, fd);
        screen->stopped = news == CONSOLE_STOP;
        if (news == CONSOLE_READABLE)
            return PRESS_READABLE;
        if (news == CONSOLE_SUSPENDING)
            suspend(screen);
        if (news != CONSOLE_INPUT && !screen->stopped) {
            follow_size(screen);
            return PRESS_OTHER;
        }
    }
    return PRESS_STOP;
}
