// Deduction, specialisation, SFINAE, packs, constant expressions and lambdas.
#include <array>
#include <cstdio>
#include <initializer_list>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

template <class T> const char *kind(T) { return "value"; }
template <class T> const char *kind(T *) { return "pointer"; }
template <class T> const char *kind(const T *) { return "const pointer"; }
template <> const char *kind<char>(char) { return "char"; }
const char *kind(long) { return "long"; }
template <class T, size_t N> constexpr size_t count(T (&)[N]) { return N; }
template <class T> typename std::enable_if<std::is_integral<T>::value, int>::type pick(T) { return 1; }
template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0> int pick(T) { return 2; }
template <int N, typename std::enable_if<N < 3, int>::type = 0> int small() { return 1; }
template <int N, typename std::enable_if<(N >= 3), int>::type = 0> int small() { return 0; }
template <class T, class = void> struct HasSize : std::false_type {};
template <class T> struct HasSize<T, std::void_t<decltype(std::declval<T>().size())>> : std::true_type {};
template <class T> auto length(const T &t, int) -> decltype(t.size()) { return t.size(); }
template <class T> size_t length(const T &, ...) { return 0; }
template <class T> T twice(T x);
template <class U> U twice(U y) { return y + y; }
template <template <class...> class Box, class T> T front(const Box<T> &box) { return box[0]; }
template <class R, class... A> int arity(R (*)(A...)) { return sizeof...(A); }
template <int (*F)(int)> int apply(int x) { return F(x); }
template <auto V> constexpr auto next = V + 1;
template <class T> constexpr T pi = T(3.14159);
template <> constexpr int pi<int> = 4;

void print() { puts(""); }
template <class First, class... Rest> void print(First first, Rest... rest) { printf("%g ", (double)first); print(rest...); }
template <class... Ts> auto minus(Ts... ts) { return (ts - ...) * 100 + (... - ts); }
template <class... Bases> struct All : Bases... { All(Bases... bases) : Bases(bases)... {} int sum() { return (Bases::get() + ... + 0); } };
struct One { int get() { return 1; } };
struct Two { int get() { return 2; } };
template <int... N> struct Sum;
template <> struct Sum<> { static constexpr int value = 0; };
template <int H, int... N> struct Sum<H, N...> { static constexpr int value = H + Sum<N...>::value; };

template <class Derived> struct Counted { static int made; Counted() { made++; } int twice() { return 2 * static_cast<Derived *>(this)->get(); } };
template <class Derived> int Counted<Derived>::made = 0;
template <class T> struct Box : Counted<Box<T>> {
    T value;
    Box(T value);
    template <class U> Box(const Box<U> &other) : value(other.value) {}
    struct Cursor;
    template <class U> U as() const;
    T get() { return this->value; }
    template <class U> friend struct Box;
    friend T peek(const Box &box) { return box.value; }
};
template <class T> Box<T>::Box(T value) : value(value) {}
template <class T> struct Box<T>::Cursor { T at; T step(); };
template <class T> T Box<T>::Cursor::step() { return ++at; }
template <class T> template <class U> U Box<T>::as() const { return U(value); }
template struct Box<short>;
template float twice<float>(float);
template <class A, class B> struct Same { static const int n = 0; };
template <class A> struct Same<A, A> { static const int n = 1; };
template <class A> struct Same<A *, A *> { static const int n = 2; };
template <class A, int N> struct Same<A[N], A> { static const int n = N; };
int get() { return 50; }
template <class Base> struct Unrelated : Base { int both() { return get() + this->get(); } };
template <class... Fs> struct Either : Fs... { using Fs::operator()...; };
template <class... Fs> Either(Fs...) -> Either<Fs...>;
template <size_t... I> size_t total(std::index_sequence<I...>) { return (I + ...); }

constexpr int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
struct Squares { int at[5]; constexpr Squares() : at{} { for (int i = 0; i < 5; i++) at[i] = i * i; } constexpr int last() const { return at[4]; } };
constexpr size_t text_length(const char *s) { size_t n = 0; while (*s++) n++; return n; }
constexpr std::array<int, 3> primes = {2, 3, 5};
int negate(int x) { return -x; }
decltype(auto) same(int &x) { return (x); }
struct Adder { int base; auto bound() { return [*this](int x) { return base + x; }; } int each(int n) { int t = 0; [&] { t = base * n; }(); return t; } };

int main() {
    int x = 1, cells[4] = {};
    const int y = 2;
    printf("%s|%s|%s|%s|%s %zu\n", kind(1), kind(&x), kind(&y), kind('c'), kind(1L), count(cells));
    std::vector v{4, 5, 6};
    printf("%d %d %d %d %d %d\n", pick(1), pick(1.f), small<2>(), small<5>(), HasSize<int>::value, HasSize<std::vector<int>>() + 0);
    printf("%zu %zu %d %d %d %d\n", length(v, 0), length(x, 0), twice(4), front(v), arity(negate), apply<negate>(3));
    print(next<'a'>, pi<float>, pi<int>, minus(9, 4, 2), All<One, Two>({}, {}).sum(), Sum<1, 2, 3>::value);
    Box box(2.5);
    Box<int> whole = box;
    Box<int>::Cursor cursor{3};
    print(box.twice(), whole.as<char>(), peek(whole), cursor.step(), Box<int>::made);
    print(Same<int, char>::n, Same<int, int>::n, Same<int *, int *>::n, Same<int[7], int>::n);
    constexpr Squares squares;
    char sized[factorial(3) + squares.last() + text_length("four") + primes[2]];
    static_assert(squares.at[2] == 4 && primes.size() == 3, "tables");
    same(x) = 8;
    auto [first, second] = std::pair(1, 2.5);
    auto &[a, b, c, d] = cells;
    c = 3;
    print(sizeof sized, x, first, second, cells[2]);
    for (int n : {7, 8}) printf("%d ", n);
    auto sum = [](auto... xs) { return (xs + ...); };
    auto fib = [](auto self, int n) -> int { return n < 2 ? n : self(self, n - 1) + self(self, n - 2); };
    int (*plain)(int) = [](int n) { return n + 1; };
    auto nested = [=, &x](int n) mutable { return [&] { return x += n + y + cells[2]++; }(); };
    nested(1);
    int again = nested(1);
    Adder adder{5};
    print(sum(1, 2.5, 'a'), fib(fib, 10), plain(1), again, cells[2], adder.bound()(1), adder.each(3));
    constexpr auto square = [](int n) { return n * n; };
    print(std::integral_constant<int, square(4)>::value, std::get<1>(std::make_tuple(1, 2)));
    const int six = factorial(3);
    print([&] { return std::array<char, six>().size(); }());
    auto scaled = [&]<int By, class T>(T n) { return n * By + x; };
    print(scaled.operator()<3>(1.5));
    Either either{[](int) { return 1; }, [](double) { return 2; }};
    std::array<int, 2> pair = {x, x};
    print(Unrelated<Two>().both(), either(0), either(0.5), total(std::make_index_sequence<pair.size() + 2>()));
}
