// Classes and the standard library's containers. It aborts once they are filled.
// With -DCLASSES_ONLY it compiles in a fraction of the time.
#include <cstdlib>
#include <string>
#include <vector>
#ifndef CLASSES_ONLY
#include <array>
#include <atomic>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#endif

namespace app {
struct Node { int id; std::string name; Node *next; };
struct Shape { virtual ~Shape() {} virtual int area() const { return 0; } int sides = 0; };
struct Named { virtual const char *label() const { return "named"; } long tag = 11; };
struct Square : Shape, Named { int area() const override { return edge * edge; } int edge = 3; Square() { sides = 4; } };
struct Top { int top = 1; };
struct Left : virtual Top { int left = 2; };
struct Right : virtual Top { int right = 3; };
struct Bottom : Left, Right { int bottom = 4; };
template <typename T, int N> struct Ring { T slots[N]; static int made; enum class State : unsigned char { Idle, Busy = 200 } state; };
template <typename T, int N> int Ring<T, N>::made = 6;
struct alignas(32) Wide { int value; };

Node *g_head;
thread_local int counter = 7;
}  // namespace app

namespace other { struct Node { char mark; } g_node = { 'x' }; }
namespace { volatile int hidden = 5; }

app::Named *g_named;
app::Right *g_right;
app::Bottom g_bottom;
app::Ring<unsigned long, 2> g_ring = { { 8, 9 }, app::Ring<unsigned long, 2>::State::Busy };
int g_number = 41;
int &g_reference = g_number;
std::string g_short = "short", g_long(300, 'x'), g_empty;
std::wstring g_wide = L"w\u00efde";
std::string_view g_view = "a view";
std::vector<int> g_vector = { 1, 2, 3 }, g_wild, g_overrun = { 1, 2 };
std::vector<bool> g_bits = { true, false, true };
std::vector<std::vector<std::string>> g_nested = { { "a", "b" }, {} };

#ifndef CLASSES_ONLY
namespace app { struct Peer { int id; std::shared_ptr<Peer> other; }; }
std::array<short, 2> g_array = { 5, 6 };
std::deque<int> g_deque;
std::list<int> g_list = { 7, 8, 9 };
std::forward_list<long double> g_forward = { 0.5, 1.5 };
std::map<std::string, int> g_ages = { { "ann", 31 }, { "bob", 42 }, { "cy", 5 } };
std::map<int, app::Wide> g_aligned = { { 1, { 10 } } };
std::multimap<int, int> g_multi = { { 1, 2 }, { 1, 3 } };
std::set<int> g_set = { 3, 1, 2 };
std::unordered_map<int, std::string> g_hashed = { { 1, "one" }, { 2, "two" } };
std::unordered_set<std::string> g_words = { "only" };
std::unique_ptr<app::Shape> g_unique, g_no_unique;
std::shared_ptr<app::Peer> g_shared;
std::weak_ptr<int> g_expired;
std::optional<std::string> g_some = "some", g_none;
std::variant<int, std::string> g_variant = std::string("second");
std::tuple<int, std::string, double> g_tuple = { 1, "two", 3.5 };
std::atomic<long> g_atomic{ 12 };
#endif

static inline __attribute__((always_inline)) int weight(int value) { return value * hidden; }

int main(int count, char **) {
  app::g_head = new app::Node{ 1, "one", new app::Node{ 2, "two", nullptr } };
  g_named = new app::Square;
  g_right = &g_bottom;
#ifndef CLASSES_ONLY
  g_unique = std::make_unique<app::Square>();
  g_shared = std::make_shared<app::Peer>(app::Peer{ 1, std::make_shared<app::Peer>(app::Peer{ 2, nullptr }) });
  g_shared->other->other = g_shared;
  g_expired = std::make_shared<int>(1);
  for (int index = 0; index < 300; index++) g_deque.push_front(index);
#endif
  app::counter += weight(count) + decltype(g_ring)::made;
  // Each vector is three pointers: its start, its end and the end of its room.
  auto *wild = reinterpret_cast<volatile unsigned long *>(&g_wild);
  wild[0] = 0x7000, wild[1] = wild[2] = ~0ul / 1024 / 1024 / 4 * 4 + 0x7000;
  reinterpret_cast<volatile unsigned long *>(&g_overrun)[1] += 4000;
  std::abort();
}
