// Source that a grammar without a symbol table reads wrongly, or not at all.
#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <cstring>

typedef int T;
namespace ns { template <int N> struct tile { int size = N; }; }
template <int N> ns::tile<N> make(int) { return {}; }
struct Grid { int x, y; Grid(int x, int y = 1) : x(x), y(y) {} };
int two(int a, int b) { return a * 10 + b; }
int (*pick(bool))(int, int) { return two; }
int (*table[2])(int, int) = {two, &two};
int (&row())[3] { static int cells[3] = {4, 5, 6}; return cells; }
int (max3)(int a) { return a + 3; }
template <int A, int B, bool Less = (A < B)> struct Least { static const int value = Less ? A : B; };
template <bool B> struct Flag { enum { value = B }; };
template <int N> struct Small : Flag<N < 3> {};
double sum(int count, ...) {
    va_list list;
    va_start(list, count);
    double total = va_arg(list, int);
    while (--count) total += va_arg(list, double);
    va_end(list);
    return total;
}
struct Nested { char tag; struct { short s[3]; double d; } in[2]; };

int main() {
    int a = 7, b = 3, c = 2, n = 9, i = 1, j = 4, x[3] = {1, 2, 3}, *p = x;
    printf("%d %d %d %d\n", (T)*p, (T)-a, *(T *)&b, (T)(a) + 1);
    printf("%d %d %d\n", (a)+(b)*c, (a)*(b)+(c)*(n), (x[1])-(b)*c);
    printf("%d %d %d %d\n", i < n && j > -1, i < n >> 1, a < b > (c), two(i < n, j > -1));
    int y; ns::tile<32> t = make<32>(b);
    y = -x[i]++;
    printf("%d %d %d\n", t.size, y, !n--);
    float cells[2][4] = {{1, 2, 3, 4}, {5}};
    float (*q)[4] = cells;
    T (*r)[3] = &x;
    printf("%g %g %d\n", q[1][0], q[1][1], (*r)[1]);
    Grid g(n), h(a*b), k(int(2.5) + 1, T(a)), l(*p), m((a + b) / 2);
    printf("%d %d %d %d %d %d\n", g.x, h.x, k.x, k.y, l.x, m.x);
    printf("%zu %zu %zu %zu\n", sizeof(T), sizeof x / sizeof *x, sizeof(a) + 1, sizeof(int[3][2]));
    printf("%u %ld %zu\n", -1u, -2147483648, sizeof(-2147483648));
    int **pointers = new int*[n];
    pointers[0] = new int(5);
    printf("%d\n", **pointers);
    delete pointers[0];
    delete[] pointers;
    printf("%d %d %d %d\n", pick(true)(1, 2), (*table[1])(3, 4), row()[2], max3(1));
    printf("%d %d %d\n", Least<5, 2>::value, Small<2>::value, Least<Least<1, 2>::value, (8 >> 1)>::value);
    float s[4] __attribute__((aligned(16))) = {1};
    printf("%d %g %zu\n", (int)((size_t)s % 16), sum(3, 1, 2.5, 0.25f), offsetof(Nested, in[1].d));
    a = b ? c, n : j;
    b = a > 3 ? i = 6 : j = 7;
    { int T = 2; printf("%d %d %d\n", (T)*a, (T)-b, (T)+(T)); }
    if (a) if (!b) puts("no"); else puts("dangling");
    for (i = 0, j = 5; i < j; i++, j--) switch (i) case 1: default: printf("%d", i);
    do i--; while (i > 0);
    switch (n) { case 1 ? 8 : 9: puts(" eight"); case 2 ... 4: break; default: puts(" other"); }
    goto end;
    puts("skipped");
end:
    printf("%s %c %d %zu\n", "a" "\x41\101\n" R"x(")x", '\'', 'ab', strlen(u8"é"));
    printf("%d\n", ({ int z = 4; z * z; }) + ((int[]){1, 2, 3})[2]);
}
