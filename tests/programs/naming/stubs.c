/* A library of calls through each kind of stub. It needs no C library, so it builds for any
 * machine.
 */
void first(void);
void second(void);
void address_taken(void);

void (*give_address(void))(void) {
    return address_taken;
}

static void chosen(void) {
}

static void (*choose(void))(void) {
    return chosen;
}

/* Made local at link time, so that its stub has no symbol to go by. */
__attribute__((ifunc("choose"))) void indirect(void);

int call_all(void) {
    first();
    second();
    address_taken();
    indirect();
    return 0;
}
