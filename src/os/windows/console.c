#include "os/console.h"

#include "os/terminal.h"

bool console_can_draw(void) {
    return stream_is_terminal(stdout);
}

bool console_is_interactive(void) {
    return console_can_draw() && stream_is_terminal(stdin);
}
