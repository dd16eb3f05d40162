/* A DLL in which each export is followed by a function that is not exported. */
#define APART __attribute__((noinline))
#define EXPORTED __declspec(dllexport) APART

unsigned long GetTickCount(void);

static volatile int sink;

EXPORTED int open_leaf(int n);
APART int hidden_leaf(int n);
EXPORTED int open_jumper(int n);
APART int hidden_loop(int n);
EXPORTED int open_caller(int n);
APART int hidden_caller(int n);

int open_leaf(int n) {
    if (n < 3)
        return sink;
    while (n-- > 3)
        sink += n;
    return n;
}

int hidden_leaf(int n) {
    return n * 7 + sink;
}

int open_jumper(int n) {
    return hidden_loop(n + sink);
}

int hidden_loop(int n) {
    while (n--)
        sink ^= n;
    return sink;
}

int open_caller(int n) {
    return hidden_caller(n) + hidden_leaf(n);
}

int hidden_caller(int n) {
    return (int)GetTickCount() + open_leaf(n);
}
