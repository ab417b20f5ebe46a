volatile int sink;

namespace geometry {
template <typename T> struct Square {
  T side;
  __attribute__((always_inline)) T area() const {
    return side * side + sink;
  }
};

__attribute__((noinline)) int measure(int side) {
  struct Local {
    __attribute__((noinline)) static int twice(int value) {
      return value * 2 + sink;
    }
  };
  auto lambda = [](int value) __attribute__((noinline)) {
    return Square<int>{value}.area();
  };
  return Local::twice(lambda(side)) + 1;
}
}

extern "C" void _start() {
  for (;;) sink = geometry::measure(sink);
}
