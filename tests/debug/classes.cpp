// Classes, namespaces and templates. variables.c says what the `//:` lines mean.

volatile int seed = 3;
extern "C" __attribute__((noinline)) void stop(int number) { seed = seed + number - number; }
__attribute__((noinline)) void keep(const void *pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

namespace geometry {
inline namespace v2 {
enum class Side : unsigned char { Left = 1, Right = 200 };
}
int corners = 4;
namespace detail {
long precision = 12;
}

struct Shape {
  int id = 1;
  static int count;
  static constexpr int LIMIT = 99;
  virtual int area() const { return 0; }
};
int Shape::count = 8;

struct Named {
  const char *name = "named";
};

class Square : public Shape, public virtual Named {
  int side;

public:
  Side facing = Side::Right;
  explicit Square(int side) : side(side) {}
  __attribute__((noinline)) int area() const override {
    stop(1);
    //: print side => = 3
    //: print this->id => = 1
    //: print facing => = geometry::v2::Side::Right
    //: print name => "named"
    //: print corners => = 4
    //: print geometry::Shape::count => = 8
    //: print geometry::Shape::LIMIT => = 99
    //: ptype geometry::Square => class geometry::Square : public geometry::Shape, public virtual geometry::Named {
    //: ptype geometry::Square => virtual int area(void) const;
    //: frame => geometry::Square::area (this=0x
    return side * side;
  }
};
} // namespace geometry

namespace {
int anonymous = 6;
}
namespace fine = geometry::detail;
thread_local int own = 21;

template <typename T, int N, typename... Rest> struct Row {
  T cells[N];
  __attribute__((noinline)) T sum(const T &start) {
    T all = start;
    for (T cell : cells) all += cell;
    stop(2);
    //: print all => = 16
    //: print *this => = {cells = {1, 2, 3}}
    //: print start => : 10
    //: whatis this => Row<long, 3, char, bool> *
    //: ptype Row<long, 3, char, bool> => [with T = long]
    keep(this);
    keep(&start);
    return all;
  }
};

struct Big {
  long words[5];
  Big(long n) : words{n, n + 1} {}
  Big(const Big &other) : words{other.words[0], other.words[1]} {}
};

struct Plain {
  long words[5];
};

__attribute__((noinline)) long by_value(Big big, Plain plain) {
  keep(&big);
  keep(&plain);
  stop(3);
  //: print big.words[1] => = 4
  //: print plain.words[4] => = 5
  keep(&big);
  keep(&plain);
  return big.words[0];
}

int main() {
  using namespace geometry::detail;
  using geometry::corners;
  geometry::Square square(seed);
  geometry::Shape *shape = &square;
  keep(&shape);
  int result = shape->area();
  Row<long, 3, char, bool> row{{1, 2, seed}};
  result += row.sum(seed + 7);
  result += by_value(Big(seed), Plain{{1, 2, 3, 4, 5}});
  int geometry::Shape::*member = &geometry::Shape::id;
  int (geometry::Shape::*method)() const = &geometry::Shape::area;
  decltype(nullptr) nothing = nullptr;
  int captured = seed + 30;
  auto closure = [captured](int more) { return captured + more; };
  keep(&member);
  keep(&method);
  keep(&nothing);
  keep(&closure);
  keep(&anonymous);
  keep(&own);
  stop(4);
  //: print precision => = 12
  //: print fine::precision => = 12
  //: print corners => = 4
  //: print anonymous => = 6
  //: print member => = &geometry::Shape::id
  //: whatis method => int (geometry::Shape::*)(const geometry::Shape * const)
  //: print closure => = {captured = 33}
  keep(&member);
  keep(&method);
  keep(&closure);
  return result + corners + precision + fine::precision + geometry::Shape::LIMIT == 0;
}
