perch_optional(ncursesw curses.h libncurses-dev
               WITH src/view/browser/curses.c WITHOUT src/view/browser/curses_absent.c)
