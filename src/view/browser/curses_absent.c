/* A build without ncurses never has a screen. */
#include "view/browser/screen.h"

struct screen *screen_open(int stop_fd, struct error *error) {
    error_fill(error, 0, false,
               "this perch was built without its browser: install libncurses-dev and build again");
    return NULL;
}

void screen_close(struct screen *screen) {
}

struct screen_size screen_begin(struct screen *screen) {
    return (struct screen_size){0};
}

void screen_put(struct screen *screen, struct place *place, int width, enum ink ink,
                const char *text) {
}

void screen_bar(struct screen *screen, int row) {
}

int screen_wait(struct screen *screen, int fd) {
    return PRESS_STOP;
}
