// For Microsoft's ABI or GNU's, with no C library: members, templates, a lambda and inlining.
#define APART __attribute__((noinline))
#define INLINED __attribute__((always_inline)) inline

extern "C" {
__declspec(dllimport) unsigned long GetTickCount();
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
    for (unsigned long start = GetTickCount(); GetTickCount() - start < 300;)
        sum += work(10000 + (sink & 1));
    return sum;
}

} // namespace

extern "C" void start() {
    geometry::Shape shape;
    sink = repeat([&](int n) APART { return shape.area(n) + 1; });
    ExitProcess(0);
}
