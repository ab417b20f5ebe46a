// Makes compilers emit the less common parts of the Itanium grammar. It needs no headers.
namespace std {
template <class T> T&& declval() noexcept;
template <class T> struct initializer_list { const T* first; unsigned long size; };
class type_info;
}
#define KEEP __attribute__((used, noinline))
template <class...> struct List {};
template <auto> struct Value {};
template <bool, class T = void> struct If { using type = T; };
struct Point { int x, y; int get() const; void set(int) &&; static int count; using type = int; };
enum class Color { red, green };
int plain(int);
int global;

namespace declarators {
KEEP void pointers(int const*, int* const*, int volatile const&, int* __restrict*, int&&) {}
KEEP void arrays(int (&)[3], char const (&)[4][5], int* (*)[2], int (*(*)[2])[3], int (*)[]) {}
KEEP void functions(void (*)(int), int (&)(...), void (*const*)() noexcept, char* (*)(char)) {}
KEEP void nested(void (*(*)(int))(char), void (&(*)(int))(char), int (*(*)())[3], void (*(&)[2])(int)) {}
KEEP void members(int Point::*, int (Point::*)() const, void (Point::*)(int) &&, int (Point::*const&)[2]) {}
KEEP void members2(void (*(Point::*)())(int), int (Point::*(*)())() const noexcept, int Point::*Point::*) {}
KEEP void builtins(wchar_t, char8_t, char16_t, char32_t, __int128, unsigned __int128, long double, __float128,
                   decltype(nullptr), _Complex double, float __attribute__((vector_size(16))), signed char) {}
template <class T> KEEP T* returns(T*, const T&) { return 0; }
template <class T> KEEP T& collapses(T&&, const T&, T&) { throw 0; }
template <class T> KEEP void takes() {}
template <int N> KEEP char (&sized(int (&)[N], int (&)[N + 1]))[N] { throw 0; }
void use(int (&two)[2], int (&three)[3], void (*function)(int)) {
  returns(&two, two); returns(&function, function); returns(plain, plain); sized(two, three);
  collapses<int&>(global, global, global); collapses<const int>(1, 1, 1); collapses<int&&>(1, global, global);
  takes<void(int)>(); takes<int[2][3]>(); takes<void (*(int))(char)>(); takes<int() const&>();
  takes<List<List<int>>>(); takes<List<List<>, List<int>>>(); takes<const int[2]>();
}
}

namespace names {
struct __attribute__((abi_tag("one", "two"))) Tagged { KEEP Tagged() {} KEEP ~Tagged() {} };
struct Operators {
  KEEP static void* operator new[](unsigned long) { throw 0; }
  KEEP static void operator delete(void*) {}
  KEEP int operator<=>(int) const { return 0; }
  KEEP void operator()() volatile {}
  KEEP void operator[](int) & {}
  KEEP void operator->*(int) {}
  KEEP void operator co_await() {}
  KEEP operator const char*() const { return 0; }
  template <class T> KEEP operator T*() { return 0; }
  template <class T> KEEP void operator<<(T) {}
  template <class T> KEEP void operator<(T) {}
};
KEEP int operator""_km(unsigned long long) { return 0; }
namespace { KEEP void hidden() {} }
KEEP static void internal() {}
struct Base { KEEP Base(int) {} virtual Base* self() { return this; } virtual ~Base() {} };
struct Other { virtual void other() {} };
struct Left : virtual Base { Left() : Base(1) {} Left* self() override { return this; } };
struct Both : Other, Left { Both() : Base(2) {} Both* self() override { return this; } };
struct Heir : Base { using Base::Base; };
struct Holder { struct { KEEP void method(Point, Point) {} } unnamed; int field = [] KEEP { return 1; }(); };
thread_local int per_thread = plain(1);
const int& temporary = plain(2);
auto [first, second] = Point{plain(1), 2};
inline int local(int = [] KEEP { return 2; }()) {
  static int once = plain(3);
  { static int once = plain(4); }
  struct Inner { KEEP static void run(Inner*) {} };
  Inner::run(0);
  return [](auto a, auto&&... b) KEEP { return a; }(1, 'c', 2.0) + [](int) KEEP { return once; }(0) +
         []<class T, int N>(T, Value<N>) KEEP { return N; }(1, Value<3>());
}
template <class T> KEEP auto closure(T&& t) { return [&](T&&) KEEP {}; }
template <class T> KEEP void consume(T&& f) { f(global); }
void use() {
  Tagged tagged; Both both; Heir heir(1); Holder holder; Operators o;
  holder.unnamed.method({}, {}); o << 1; o < 'c'; int* p = o; local(per_thread); local();
  consume(closure(global));
}
void größe(int) {}
}

namespace arguments {
template <auto... V> KEEP void values() {}
template <class... T> KEEP void packs(List<T...>, const T&..., List<List<T>...>) {}
template <class... T, class U> KEEP void before(U, T...) {}
template <template <class...> class C, class T> KEEP void templates(C<T>, C<C<T>>) {}
template <class T> KEEP typename If<sizeof(T) >= 2, typename T::type>::type dependent(T) { return 0; }
template <class T> concept Small = sizeof(T) < 8;
template <Small T> KEEP void constrained(T) {}
template <class T> requires Small<T> && requires(T t) { t + 1; typename List<T>; } KEEP void required(T) {}
void use() {
  values<1, -2, 3u, 4l, 5ul, 6ll, 7ull, true, false, 'a', (short)8, Color::green, nullptr>();
  values<&global, &plain, &Point::x, &Point::get, &Point::count, (int*)0>(); values<>();
  values<1.5f, 2.0>(); values<Point{1, 2}>();
  packs<int, char>({}, 1, 'c', {}); packs<>({}, {}); before(1); before<int>(1, 2);
  templates<List, int>({}, {}); dependent(Point{}); constrained(1); required(1);
}
}

namespace expressions {
#define OF(name, ...) template <class T, class... P> KEEP auto name(T a, T* p, P... r) -> List<decltype(__VA_ARGS__)> { return {}; }
OF(arithmetic, (a.x + 1) * -a.y % 2 > 3 ? ~a.x : !a.y)
OF(steps, a.x++ + --p->y)
OF(calls, plain(a.get()) + std::declval<T>().get())
OF(indexes, p[0].*(&T::x) + p->*(&T::y))
OF(casts, static_cast<long>(a.x) + *reinterpret_cast<int*>(p) + (char)a.y + const_cast<T&>(a).x)
OF(sizes, sizeof(T) + sizeof a + alignof(T) + sizeof...(P) + sizeof...(r))
OF(makes, new T, ::new T(a), new T{1, 2}, T(), T{a.x, 2}, delete p, delete[] p)
OF(designated, T{.x = 1, .y = 2})
OF(folds, (r + ...) + (... * r) + (1 - ... - r) + (r & ... & 2))
OF(expands, plain(r...))
OF(scopes, T::count + If<true, T>::type::count)
OF(throws, a.x ? throw a : throw)
OF(destroys, a.~T())
OF(assigns, (a.x = 1, a.y <<= 2) && a.x != a.y)
void use(Point a) {
  arithmetic(a, &a); steps(a, &a); calls(a, &a); indexes(a, &a); casts(a, &a); sizes(a, &a, 1, 2); makes(a, &a);
  designated(a, &a); folds(a, &a, 1, 'c'); expands(a, &a, 1); scopes(a, &a); throws(a, &a); destroys(a, &a); assigns(a, &a);
}
}
