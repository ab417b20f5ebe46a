// Ends in the way that its argument names.
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <stdexcept>

#define APART __attribute__((noinline))

namespace shop {
struct Empty : std::runtime_error { using runtime_error::runtime_error; };
struct Tagged { long tag = 1; virtual ~Tagged() {} };
struct Late : Tagged, virtual std::logic_error { Late() : logic_error("too late") {} };
struct Closed : std::runtime_error {
  Closed() : runtime_error("not shown") {}
  const char *what() const noexcept override { return "we are closed"; }
};
struct Till { long id, cents; };
}

APART void refuse() { throw shop::Empty("refused"); }
APART void quiet() noexcept { refuse(); }

int main(int count, char **arguments) {
  auto is = [&](const char *mode) { return !strcmp(arguments[1], mode); };
  if (is("stored")) throw shop::Empty("no stock");
  if (is("second")) throw shop::Late();
  if (is("literal")) throw shop::Closed();
  if (is("number")) throw 42;
  if (is("text")) throw "plain";
  if (is("again")) std::rethrow_exception(std::make_exception_ptr(shop::Empty("kept")));
  if (is("noexcept")) quiet();
  if (is("handler")) {
    std::set_terminate([] { abort(); });
    throw shop::Empty("own handler");
  }
  try {
    throw shop::Empty("caught");
  } catch (...) {
    if (is("caught")) abort();
  }
  if (is("finished")) abort();
  if (is("terminate")) std::terminate();
  std::unique_ptr<shop::Till> till;
  return till->cents;
}
