// Calls one overload of shapes::area three times, and the other five times.
#include "burn.h"

namespace shapes {
FRAME int area(int side) {
    return side * side;
}

FRAME int area(int width, int height) {
    return width * height;
}
} // namespace shapes

int main() {
    int sum = 0;
    for (int i = 0; i < 3; i++)
        sum += shapes::area(i);
    for (int i = 0; i < 5; i++)
        sum += shapes::area(i, 2);
    return sum != 25;
}
