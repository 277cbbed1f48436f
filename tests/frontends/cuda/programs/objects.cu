// Lifetimes, layout, inheritance and operators.
#include <cstdio>
#include <cstdlib>
#include <new>
#include <typeinfo>
#include <utility>

struct Loud {
    int id;
    Loud(int id = 0) : id(id) { printf("+%d ", id); }
    Loud(const Loud &other) : id(other.id + 10) { printf("c%d ", id); }
    Loud(Loud &&other) : id(other.id + 100) { printf("m%d ", id); }
    Loud &operator=(const Loud &other) { printf("=%d ", id = other.id); return *this; }
    ~Loud() { printf("-%d ", id); }
    explicit operator bool() const { return id; }
};
Loud global(90);
Loud named() { Loud one(1); one.id++; return one; }
Loud either(bool first) { Loud a(3), b(4); if (first) return a; return b; }
int take(Loud by_value) { return by_value.id; }
int counter() { static Loud once(80); static int n = once.id; return n++; }
struct Pair { Loud first{5}, rest[2]; int after = first.id * 2; };

void lifetimes() {
    { Loud a = named(), b = either(true); take(a); take(Loud(6)); } puts("");
    { const Loud &kept = Loud(7); Loud &&moved = named(); printf("[%d] ", kept.id + moved.id); } puts("");
    { struct { const Loud &held; } holder{Loud(12)}; printf("[%d] ", holder.held.id); } puts("");
    { Pair p, q = p; q = p; printf("%d ", q.after); } puts("");
    for (int i = 0; i < 3; i++) { Loud turn(i); if (i == 1) continue; if (i && Loud(9)) break; } puts("");
    { int n = 0; again: Loud loop(n); if (++n < 2) goto again; } puts("");
    { int n = 2; while (Loud left = n--) printf("in "); } puts("");
    delete[] new Loud[3]{1, 2}; puts("");
    alignas(Loud) char room[sizeof(Loud)];
    (new (room) Loud(8))->~Loud();
    counter();
    printf("%d\n", counter());
}

struct Shape { virtual ~Shape() { puts("~Shape"); } virtual int area() const = 0; int tag = 1; };
struct Named { virtual const char *name() { return "?"; } virtual ~Named() {} char letter = 'n'; };
struct Square : Shape, Named {
    int side;
    explicit Square(int side) : side(side) {}
    Square() : Square(2) { side++; }
    int area() const override { return side * side; }
    const char *name() override { return side > 2 ? "big" : Named::name(); }
    ~Square() { printf("~Square %d\n", side); }
};
struct Empty {};
struct Tight : Empty { char c; };
class Padded { long l; char c; };
struct Reuses : Padded { char d; };
struct Bits { unsigned a : 3; int b : 5; unsigned : 0; unsigned char c : 2; long d : 40; };
#pragma pack(push, 1)
struct Packed { char c; int i; short s; };
struct Short { int bits : 10; };
#pragma pack(pop)
typedef unsigned short word;
struct Gap { word m : 14; word : 3; char c; };
struct Variant { int kind; union { float f; unsigned u; struct { short low, high; }; }; };
struct Pooled {
    static void *operator new(size_t size) { printf("new %zu ", size); return malloc(size); }
    static void operator delete(void *block) { puts("delete"); free(block); }
    int x[3];
};

void layout() {
    Square *square = new Square;
    Named *named = square;
    Shape *shape = dynamic_cast<Shape *>(named);
    printf("%s %d %c %d %d\n", named->name(), shape->area(), named->letter, (int)((char *)named - (char *)square), static_cast<Square *>(named) == square);
    delete named;
    printf("%zu %zu %zu %zu %zu %zu\n", sizeof(Square), sizeof(Empty), sizeof(Tight), sizeof(Reuses), sizeof(Bits), sizeof(Packed));
    Bits bits = {9, -3, 2, 1L << 38};
    bits.a += 7; bits.b *= 6;
    printf("%d %d %d %ld %d\n", bits.a, bits.b, bits.c++, bits.d, bits.a - 1 < 0);
    Packed packed[2] = {{1, 2, 3}, {4, 5, 6}};
    packed[1].i += packed[0].s;
    Variant v = {.kind = 1};
    v.f = 1.5f;
    printf("%d %x %x\n", packed[1].i, v.u, v.high);
    Short last = {5};
    last.bits *= -3;
    decltype(auto) alias = (v.kind);
    alias--;
    printf("%d %zu %d\n", last.bits, sizeof(Gap), v.kind ?: 7);
    delete new Pooled();
}

struct Vec {
    float v[2];
    float &operator[](int i) { return v[i]; }
    Vec operator-() const { return {{-v[0], -v[1]}}; }
    Vec &operator+=(const Vec &o) { v[0] += o.v[0]; v[1] += o.v[1]; return *this; }
    friend Vec operator+(Vec a, const Vec &b) { return a += b; }
    friend bool operator==(const Vec &, const Vec &);
    Vec operator++(int) { Vec old = *this; v[0]++; return old; }
    int kind() & { return 1; }
    int kind() && { return 2; }
};
bool operator==(const Vec &a, const Vec &b) { return a.v[0] == b.v[0]; }
struct Handle { Vec *p; Vec *operator->() { return p; } operator Vec *() const { return p; } };
struct Meters { double m; Meters(double m) : m(m) {} operator double() const { return m; } };
enum class Mode : unsigned char { A = 1, B = 2 };
constexpr Mode operator|(Mode a, Mode b) { return Mode((int)a | (int)b); }
struct Outer { struct Inner; static int count; static constexpr int sizes[] = {3, 4}; mutable int hits = 0; void hit() const; };
struct Outer::Inner { int get() { return count + sizes[1]; } };
int Outer::count = 5;
void Outer::hit() const { hits++; }

void operators() {
    Vec a = {1, 2}, b = -a + Vec{5, 5};
    Handle h{&b};
    a++;
    printf("%g %g %g %d %d %d\n", b[0], h->v[1], h[0][0], a == b, a.kind(), std::move(a).kind());
    Meters m = 2;
    const Outer outer;
    outer.hit();
    printf("%g %d %d %d %d\n", m * 2 + m, m > 1, (int)(Mode::A | Mode::B), Outer::Inner().get(), outer.hits);
    int x = 1, y = 2;
    (x < y ? x : y) = 7;
    (++y) *= 2;
    int n = x, grid[n][n + 1];
    int (*rows)[n + 1] = grid;
    rows[2][3] = 4;
    printf("%d %d %zu %d\n", x, y, sizeof grid, *(&grid[0][0] + 19));
}

enum __attribute__((packed)) Tiny { ONE = 1 };
struct Digits { int n; Digits operator,(Digits next) { return {n * 10 + next.n}; } };
template <class R, class C> R call(C &object, R (C::*method)() const) { return (object.*method)(); }

void members() {
    Square square(3);
    int Square::*field = &Square::side;
    const char *(Named::*name)() = &Named::name;
    (&square)->*field += 1;
    Shape &shape = square;
    printf("%d %s %d\n", square.*field, (square.*name)(), call(shape, &Shape::area));
    printf("%s %s %d\n", typeid(const char *).name(), typeid(shape).name(), typeid(shape) == typeid(Square));
    unsigned(wrapped) = sizeof(Tiny);
    printf("%u %d\n", wrapped, (Digits{1}, Digits{2}, Digits{3}).n);
}

int main() { lifetimes(); layout(); operators(); members(); }
