// Where it is easy to differ from g++ without a word: unwinding, freeing, alignment, access and layout.
#include <array>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

struct Loud {
    static inline int next, fatal;
    int id;
    Loud() : id(++next) { if (id == fatal) throw id; printf("+%d ", id); }
    Loud(const Loud &) : Loud() {}
    ~Loud() { printf("-%d ", id); }
    static void *operator new(size_t n) { printf("new%zu ", n); return malloc(n); }
    static void *operator new[](size_t n) { printf("new[%zu] ", n); return malloc(n); }
    static void operator delete(void *p) { printf("delete "); free(p); }
    static void operator delete[](void *p, size_t n) { printf("delete[%zu] ", n); free(p); }
};
struct Three { Loud a, b[2]; int n; Loud c; };
#define THROWING(at, ...) \
    Loud::next = 0, Loud::fatal = at; \
    try { __VA_ARGS__; } catch (int) { printf("caught"); } \
    puts("");

void unwinding() {
    THROWING(3, Loud all[4])
    THROWING(3, Loud all[] = {Loud(), Loud(), Loud()})
    THROWING(5, Loud all[2][3])
    THROWING(3, Loud all[3] = {Loud()})
    THROWING(4, Three t{})
    THROWING(7, Three t; Three u = t)
    THROWING(6, Three{Loud(), {}, Loud().id}, Loud())
    THROWING(0, const Loud &kept = Three().b[1]; printf("kept "))
    THROWING(1, new Loud)
    THROWING(3, new Loud[4]{Loud()})
    THROWING(0, delete[] new Loud[2])
    THROWING(3, Loud a, b; [a, b] {}())
    THROWING(3, for (const Loud &each : {Loud(), Loud(), Loud()}) (void)each)
}

struct Shape { virtual ~Shape() {} };
struct Named { virtual ~Named() {} long name; };
struct Pooled : Named, Shape {
    long more[3];
    static void operator delete(void *p, size_t n) { printf("pool%zu ", n); ::operator delete(p); }
};
struct Counted { int n; static void operator delete[](void *p, size_t n) { printf("%zu ", n); ::operator delete[](p); } };
bool counting;
void *operator new(size_t n) { if (counting) printf("global%zu ", n); return malloc(n); }
void operator delete(void *p) noexcept { if (counting) printf("freed "); free(p); }

void freeing() {
    counting = true;
    delete static_cast<Shape *>(new Pooled);
    delete new Shape;
    delete[] new int[3];
    delete[] new Counted[3];
    counting = false;
    puts("");
}

typedef float Quad[4] __attribute__((aligned(16)));
typedef int Spaced __attribute__((aligned(8)));
typedef struct { float x, y, z; } Point __attribute__((aligned(16)));
struct Mixed { char c; Quad q; char d; Spaced s; Point p; char e; Quad *to; alignas(32) char f; };
struct Empty {};
struct Overlaid { [[no_unique_address]] Empty e; int n; };
struct [[gnu::packed]] Tight { char c; int n; };

void layout() {
    alignas(64) int wide;
    Mixed m;
    printf("%zu %zu %zu %zu %zu %zu %zu %zu\n", sizeof(Point), alignof(Point), alignof(Quad), offsetof(Mixed, s),
           offsetof(Mixed, e), offsetof(Mixed, to), __alignof__(wide), __alignof__(m.f));
    printf("%zu %zu %zu %zu %zu %zu %zu %zu %zu\n", sizeof(Overlaid), sizeof(Tight), sizeof(std::tuple<int, int>),
           sizeof(std::tuple<char, char, double>), sizeof(std::tuple<char, int, char>), sizeof(std::pair<char, long>),
           sizeof(std::optional<double>), sizeof(std::array<short, 3>), sizeof(std::complex<float>));
    std::tuple<int, int> pair(1, 2);
    printf("%d\n", *(int *)&pair);
}

class Single { Single() = default; Single(const Single &); public: Single(int); };
class Secretive : Empty {};
class Error : Shape {};
template <class T, class = decltype(T())> int makes(int) { return 1; }
template <class T> int makes(...) { return 0; }
template <class T, class = decltype(static_cast<Empty *>((T *)0))> int casts(int) { return 1; }
template <class T> int casts(...) { return 0; }

template <class T, class = decltype(T{std::declval<long>()})> int holds(int) { return 1; }
template <class T> int holds(...) { return 0; }
struct Moved { Moved() {} Moved(const Moved &) { printf("copy "); } Moved(Moved &&) { printf("move "); } };
struct Friendly { friend int twice(int x) { return 2 * x; } };
int twice(int);
template <class T, class = void> struct Insider : std::false_type {};
template <class T> struct Insider<T, std::void_t<typename T::Key>> : std::true_type {};
template <class T, class = typename T::Key> int opens(int) { return 1; }
template <class T> int opens(...) { return 0; }
template <class T> class Safe { typedef T Key; template <class, class> friend struct Insider; public: Key key(); };
template <class T> typename Safe<T>::Key Safe<T>::key() { return 4; }

void access() {
    printf("%d%d%d ", Insider<Safe<int>>::value, opens<Safe<int>>(0), Safe<int>().key());
    Moved outer;
    try { Moved inner; throw inner; } catch (Moved &) {}
    try { throw outer; } catch (Moved &) {}
    printf("%d%d%d %d ", holds<int>(0), holds<long long>(0), holds<double>(0), twice(2));
    printf("%d%d%d%d %d%d%d%d ", std::is_default_constructible<Single>::value, std::is_copy_constructible<Single>::value,
           std::is_constructible<Single, int>::value, std::is_convertible<Secretive *, Empty *>::value,
           makes<Single>(0), makes<Empty>(0), casts<Secretive>(0), casts<Empty>(0));
    try { throw Error(); } catch (Shape &) { puts("base"); } catch (...) { puts("other"); }
}

void captures() {
    Loud::fatal = Loud::next = 0;
    Loud loud;
    const int n = 3;
    auto measure = [=] { decltype(loud.id) size = sizeof loud + sizeof(loud); return size; };
    auto locate = [&] { std::array<int, (n)> sized; const int &same = n; return &same + sized.size() - 3; };
    double (*halve)(double) = [](auto x) { return x / 2; };
    printf("%d %d %g ", measure(), locate() == &n, halve(3));
}

int main() {
    unwinding();
    freeing();
    layout();
    access();
    captures();
    puts("");
}
