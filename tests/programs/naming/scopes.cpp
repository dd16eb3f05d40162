// Functions for which gcc records no symbol, so that their names must be put together.
#include "burn.h"

#define INLINED inline __attribute__((always_inline))

namespace outer {
namespace {
struct Worker {
    INLINED void hidden_method(int) {
        BURN(0.05);
    }
};

FRAME void hidden_function(double seconds) {
    BURN(seconds);
}
} // namespace

template <typename T> struct Box {
    static INLINED void open(T) {
        BURN(0.05);
    }
};

FRAME void run() {
    Worker().hidden_method(1);
    Box<long>::open(1);
    auto inlined = []() __attribute__((always_inline)) {
        BURN(0.05);
    };
    inlined();
    auto called = [](double seconds) FRAME { BURN(seconds); };
    called(0.05);
    hidden_function(0.05);
    NO_TAIL_CALL();
}
} // namespace outer

int main() {
    outer::run();
    return 0;
}
