#include "view/browser/scroll.h"

#include "view/browser/screen.h"

static size_t less(size_t number, size_t amount) {
    return number > amount ? number - amount : 0;
}

size_t scroll_fit(struct scroll *scroll, size_t count, int height) {
    scroll->count = count;
    scroll->height = (size_t)MAX_OF(height, 1);
    scroll->cursor = MIN_OF(scroll->cursor, less(count, 1));
    scroll->top = MIN_OF(MIN_OF(scroll->top, scroll->cursor), less(count, scroll->height));
    scroll->top = MAX_OF(scroll->top, less(scroll->cursor + 1, scroll->height));
    return MIN_OF(count, scroll->top + scroll->height);
}

void scroll_jump(struct scroll *scroll, size_t index) {
    scroll->cursor = index;
    if (index < scroll->top + scroll->height / 4 || index >= scroll->top + scroll->height * 3 / 4)
        scroll->top = less(index, scroll->height / 2);
}

bool scroll_move(struct scroll *scroll, int press) {
    switch (press) {
    case PRESS_UP:
    case PRESS_CONTROL('P'):
        scroll->cursor = less(scroll->cursor, 1);
        return true;
    case PRESS_DOWN:
    case PRESS_CONTROL('N'):
        scroll->cursor++;
        return true;
    case PRESS_PAGE_UP:
    case PRESS_CONTROL('B'):
        scroll->cursor = less(scroll->cursor, scroll->height);
        scroll->top = less(scroll->top, scroll->height);
        return true;
    case PRESS_PAGE_DOWN:
    case PRESS_CONTROL('F'):
    case ' ':
        scroll->cursor += scroll->height;
        scroll->top += scroll->height;
        return true;
    case PRESS_HOME:
    case PRESS_END:
        scroll->cursor = press == PRESS_END ? scroll->count : 0;
        return true;
    default:
        return false;
    }
}
