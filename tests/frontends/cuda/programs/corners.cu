// Rules of C++17 that few programs need, each under its own name.
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <typeinfo>

template <typename... T> void show(const char *topic, T... values) {
    printf("%s:", topic);
    (printf(" %lld", (long long)values), ...);
    puts("");
}
struct Loud { int n; Loud(int n) : n(n) {} ~Loud() { printf("~%d ", n); } };

namespace declarations {
struct Config { static std::pair<int, int> first; static std::string name; enum class Mode : int; static inline int started = puts("inline member"); };
std::pair<int, int> Config::first(7, 8);
std::string Config::name(2, 'x');
enum class Config::Mode : int { fast = 3 };
struct Tagged { union { int i; float f; }; int z; };
struct Flags { static const int lo = 1, hi = 2; bool less = lo < hi, more = hi > lo; unsigned bits : 3; };
struct Row { std::string text; auto first() const -> decltype(text.begin()) { return text.begin(); } };
void run() {
    int(w)(5);
    int(a), (b)[2] = {1, 2};
    Tagged tagged = {.f = 2.0f, .z = 4}, old{z : 6};
    Flags flags{};
    auto &[less, more, bits] = flags;
    bits = 9;
    decltype(less) copy = less;
    copy = false;
    show("declarations", Config::first.second, Config::name.size(), Config::Mode::fast, w, a = b[1], tagged.f, old.z, flags.less + more, flags.bits, *Row{"a"}.first());
}
}

namespace allocation {
struct Quiet { ~Quiet() { printf("~ "); } };
typedef int Three[3];
void run() {
    delete[] new Loud[2]{8, 9};
    delete[] new (std::nothrow) Quiet[2];
    int count = 3;
    std::unique_ptr<long> deduced(new auto(5L));
    std::unique_ptr<int[]> counted(new int[]{1, 2, 3}), padded(new int[count]{1}), named(new Three());
    std::unique_ptr<char[]> text(new char[4]{"abc"});
    show("allocation", *deduced, counted[2], padded[2], named[2], text[1]);
}
}

namespace inheritance {
struct Pad { virtual ~Pad() {} int pad = 1; };
struct Base { virtual Base *self() { return this; } virtual operator int() { return 1; } virtual operator long() { return 2; } int b = 5; };
struct Derived : Pad, Base { Derived *self() override { return this; } operator long() override { return 3; } };
struct Cell { int n; int get() { return n; } };
struct Left : Cell {};
struct Right : Cell { int only() { return 4; } };
struct Both : Left, Right { using Left::get, Right::only; int sum() { return Left::get() * 10 + Right::get(); } };
struct Empty {};
struct Holder : Empty { Empty inner; int n; };
class Secret { protected: int n = 8; };
struct Shared : Secret { friend int peek(Shared &); };
int peek(Shared &shared) { return shared.n; }
struct Picky { Picky() {} Picky(Picky &) { printf("picky "); } };
struct Wrapper { Picky picky; };
void run() {
    Derived derived;
    Base &base = derived;
    Both both;
    both.Left::n = 1, both.Right::n = 2;
    int Derived::*member = &Base::b;
    Shared shared;
    Wrapper one, other = one;
    show("inheritance", base.self()->b, (int)base, (long)base, both.sum(), both.only(), sizeof(Holder), derived.*member, peek(shared));
    show("casts", dynamic_cast<Pad &>(base).pad, dynamic_cast<void *>(&base) == &derived);
    try { Base plain; (void)dynamic_cast<Derived &>(plain); } catch (std::bad_cast &) { puts("bad cast"); }
}
}

namespace exceptions {
int guarded(int n) try { throw n; } catch (int caught) { return caught + 1; }
struct Built { Loud part; Built() try : part(1) { throw 2; } catch (int) { printf("handler "); } };
struct Delegating { Loud part{3}; Delegating() {} Delegating(int) : Delegating() { throw 4; } };
void quiet() noexcept {}
template <typename T> void sized() noexcept(sizeof(T) > 2) {}
void run() {
    inheritance::Derived derived;
    try { throw &derived; } catch (const inheritance::Base *base) { printf("%d ", base->b); }
    try { throw nullptr; } catch (int *null) { printf("%d ", !null); }
    try { throw "text"; } catch (char *) { printf("wrong "); } catch (const void *) { printf("void "); }
    try { Built built; } catch (int n) { printf("%d ", n); }
    try { Delegating made(0); } catch (int n) { printf("%d ", n); }
    show("exceptions", guarded(1), noexcept(quiet()), noexcept(guarded(0)), noexcept(sized<int>()), noexcept(sized<char>()), noexcept(new int));
}
}

namespace templates {
template <auto V> struct Size { static inline int value = sizeof(V); };
template <typename... T> int count(T...) { return sizeof...(T); }
template <typename T> int pick(T) { return 1; }
template <typename T> int pick(T *) { return 2; }
template <> int pick(int *) { return 3; }
template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0> int kind(T);
template <typename T, std::enable_if_t<!std::is_integral_v<T>, int> = 0> int kind(T);
template <typename U, std::enable_if_t<!std::is_integral_v<U>, int>> int kind(U) { return 2; }
template <typename U, std::enable_if_t<std::is_integral_v<U>, int>> int kind(U) { return 1; }
template <typename T, typename U = int> struct Defaults;
template <typename T = char, typename U> struct Defaults { T t; U u; };
int early(double) { return 1; }
template <typename T> int calls_early(T x) { return early(x); }
int early(int) { return 2; }
template <typename R> R with_double(R (*f)(double)) { return f(0); }
struct Object { int n; int get() { return n; } template <typename T> T as() { return n; } };
template <int (Object::*Method)()> int through(Object object) { return (object.*Method)(); }
int is_null(int *p) { return !p; }
template <int Function(int *)> int apply() { return Function(nullptr); }
template <typename> struct Arity;
template <typename C, typename R, typename... A> struct Arity<R (C::*)(A...) const> { enum { value = sizeof...(A) }; };
void run() {
    auto lambda = [](int, int) {};
    show("templates", Size<'a'>::value, Size<97>::value, count<int>(1, 2.0, 'c'), pick((int *)0), kind(1), kind(1.0), sizeof(Defaults<>));
    show("functions", calls_early(1), with_double(early), through<&Object::as<int>>({6}), apply<&is_null>(), Arity<decltype(&decltype(lambda)::operator())>::value);
}
}

namespace expressions {
constexpr int operator""_first(const char *digits) { return digits[0]; }
template <char... C> constexpr int operator""_length() { return sizeof...(C); }
constexpr int operator""_next(char c) { return c + 1; }
struct Arrow { int operator->*(int n) { return n + 1; } };
void run() {
    std::map<int, std::string> names;
    names[1] = std::to_string(names.size());
    auto owner = std::make_unique<int>(1);
    auto shadows = [=] { int owner = 3; return owner; };
    auto twin = [] {}; auto other = [] {};
    int n = 1;
    const int fixed = 2;
    auto counter = std::ref(n);
    counter += 2, ++counter;
    show("expressions", names[1][0], shadows(), typeid(twin) == typeid(other), n, std::is_same_v<decltype(true ? n : fixed), const int &>);
    show("literals", 12_first, 123_length, 'a'_next, Arrow()->*2);
}
}

int main() {
    declarations::run();
    allocation::run();
    inheritance::run();
    exceptions::run();
    templates::run();
    expressions::run();
}
