// Threads that are always inside the locks that a profiler's signal handler must not take.
#include "burn.h"

#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <stdexcept>
#include <thread>

FRAME void throws() {
    try {
        throw std::runtime_error("thrown");
    } catch (const std::exception &) {
    }
}

FRAME void loads() {
    dlclose(dlopen("libz.so.1", RTLD_NOW));
    NO_TAIL_CALL();
}

FRAME void iterates() {
    dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
    NO_TAIL_CALL();
}

FRAME void allocates() {
    void *volatile memory = malloc(100000);
    free(memory);
    NO_TAIL_CALL();
}

static void repeat(void (*step)()) {
    while (thread_seconds() < 0.4)
        for (int i = 0; i < 50; i++)
            step();
}

int main() {
    std::thread threads[] = {std::thread(repeat, throws), std::thread(repeat, loads),
                             std::thread(repeat, iterates), std::thread(repeat, allocates)};
    for (auto &thread : threads)
        thread.join();
}
