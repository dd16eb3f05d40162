// For Microsoft's ABI or GNU's, with no C library: members, templates, a lambda and inlining.
#define APART __attribute__((noinline))
#define INLINED __attribute__((always_inline)) inline

extern "C" {
__declspec(dllimport) void *GetCurrentThread();
__declspec(dllimport) int GetThreadTimes(void *thread, long long *created, long long *ended,
                                         long long *system, long long *user);
__declspec(dllimport) void ExitProcess(unsigned status);
}

static volatile int sink;

namespace geometry {

INLINED void inner(int n) {
    sink = sink + n; // in inner
}

INLINED void outer(int n) {
    sink = sink ^ 5;
    inner(n); // in outer
    sink = sink * 3;
}

struct __declspec(dllexport) Shape {
    APART int area(int scale) const;
};

int Shape::area(int scale) const {
    for (int i = 0; i < scale; i++)
        outer(i); // in area
    return sink;
}

} // namespace geometry

namespace {

template <typename Work> APART int repeat(Work work) {
    int sum = 0;
    long long unused, used = 0; // in units of 100 ns
    while (GetThreadTimes(GetCurrentThread(), &unused, &unused, &unused, &used) && used < 4000000)
        sum += work(2000000 + (sink & 1));
    return sum;
}

} // namespace

extern "C" APART void start() {
    geometry::Shape shape;
    sink = repeat([&](int n) APART { return shape.area(n) + 1; });
}

// Wine's DbgHelp gives this address a public symbol of its own, so no test asks for its name.
extern "C" void entry() {
    start();
    ExitProcess(0);
}
