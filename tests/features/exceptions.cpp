// Exceptions: cleanups, catch clauses, filters, and what must survive unwinding.
#include <alloca.h>
#include <cassert>
#include <cstdlib>
#include <exception>
#include <functional>
#include <future>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#define APART __attribute__((noinline)) static

static std::string trail;
struct Step {
  char name;
  ~Step() { trail += name; }
};
struct Left { virtual ~Left() {} long left = 1; };
struct Right { virtual ~Right() {} long right = 2; };
struct Both : Left, virtual Right {};
namespace { struct Private { int code; }; }

APART long raise(int kind) {
  Step step{'r'};
  switch (kind) {
  case 1: throw 7;
  case 2: throw Both();
  case 3: throw std::out_of_range("far");
  case 4: throw Private{9};
  case 5: throw 2.5;
  }
  return kind;
}

APART long sort_out(int kind) {
  try {
    Step outer{'o'};
    try {
      Step inner{'i'};
      return raise(kind);
    } catch (int number) {
      return number;
    } catch (const Right &right) {
      return right.right;
    } catch (Private &own) {
      own.code++;
      throw;
    }
  } catch (const std::exception &error) {
    return error.what()[0];
  } catch (const Private &own) {
    return own.code;
  } catch (...) {
    return -1;
  }
}

// It overwrites the registers that its callers keep values in, in a frame of every awkward kind.
APART double busy(volatile double *from, int depth) {
  alignas(128) volatile char aligned[5000];
  volatile char *grown = static_cast<char *>(alloca(depth * 16 + 1));
  aligned[4999] = grown[0] = 1;
  double a = from[0], b = from[1], c = from[2];
  long x = from[0], y = from[1], z = from[2];
  double rest = depth ? busy(from + 1, depth - 1) : raise(1);
  return rest * a + b * c + x * y + z + aligned[4999] + grown[0];
}

APART void registers_survive() {
  static volatile double values[] = {1, 2, 3, 4, 5, 6, 7, 8};
  double a = values[7], b = values[6];
  long x = values[5], y = values[4], turns = 0;
  for (int depth = 0; depth < 3; depth++) {
    try {
      a += 1;
      busy(values + 1, depth);
      a = 0;
    } catch (int) {
      turns += x + y;
    }
  }
  assert(a == 11 && b == 7 && turns == 33);
}

APART void filtered(int kind) throw(int, Private) { raise(kind); }
APART void sealed() noexcept { raise(1); }

template <class T> T &once() {
  static T value = raise(trail.empty());
  return value;
}

int main() {
  const long results[] = {0, 7, 2, 'f', 10, -1};
  for (int kind = 0; kind < 6; kind++) {
    trail.clear();
    assert(sort_out(kind) == results[kind] && trail == "rio");
  }
  registers_survive();

  std::set_unexpected([] { throw 8; });
  try { filtered(4); } catch (Private own) { assert(own.code == 9); }
  try { filtered(5); } catch (int number) { assert(number == 8); }

  trail.clear();
  try { once<long>(); abort(); } catch (int) { assert(once<long>() == 0); }

  std::map<std::string, std::function<int()>> jobs{{"at", [] { return std::vector<int>(2).at(2); }}};
  std::ostringstream report;
  try { std::async(std::launch::async, jobs["at"]).get(); } catch (const std::logic_error &) { report << 1.5; }
  assert(report.str() == "1.5");

  std::set_terminate([] { _Exit(0); });
  try { sealed(); } catch (...) {}
  return 1;
}
