#include "os/terminal.h"

#include "base/text.h"
#include "os/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool stream_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

bool stream_lost_reader(FILE *stream) {
    return errno == EPIPE;
}

struct terminal_size terminal_size(FILE *stream) {
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return (struct terminal_size){0};
    return (struct terminal_size){size.ws_col, size.ws_row};
}

static bool is_capable_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    return stream_is_terminal(stream) && kind && !text_equal(kind, "dumb");
}

bool terminal_wants_colour(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    return is_capable_terminal(stream) && !(no_colour && *no_colour);
}

static bool is_installed(const char *command) {
    char *name = xstrndup(command, strcspn(command, " \t"));
    char *program = *name ? child_find_program(name) : NULL;
    bool found = program;
    free(program);
    free(name);
    return found;
}

FILE *pager_open(void) {
    const char *command = getenv("PERCH_PAGER");
    command = command ? command : getenv("PAGER");
    command = command ? command : "less";
    if (!is_capable_terminal(stdout) || !is_installed(command))
        return stdout;
    /* Leave at once if it all fits, pass colours on, and leave the text on the screen. */
    setenv("LESS", "FRX", false);
    fflush(stdout);
    FILE *pager = popen(command, "we");
    if (!pager)
        return stdout;
    /* The pager has the terminal until the user leaves it, and may be left early. */
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    return pager;
}

void pager_close(FILE *pager) {
    if (pager != stdout)
        pclose(pager);
}
