// __int128 and long double: each use, then every operation on many generated values.
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <vector>

typedef unsigned long long u64;
typedef unsigned __int128 u128;

u64 state = 1, hashes[12];
u64 next() { return state ^= state << 13, state ^= state >> 7, state ^= state << 17; }
// Runs of equal bits reach the carries and the ties.
u64 word() { u64 a = next(), b = next(); return a % 4 == 0 ? ~0ull << b % 64 : a % 4 == 1 ? b >> a % 61 : b; }
u128 integer() { u128 high = word(), low = word(); return (high << 64 | low) >> next() % 3 * 40; }

long double real() {
    const int centres[] = {16383, 16383, 16383, 16383 - 1050, 16383 + 1000, 16383 - 130, 40, 32720};
    u64 bits[2] = {word() | 1ull << 63, centres[next() % 8] + next() % 80 - 40};
    if (!bits[1]) bits[0] >>= 1 + next() % 63;
    bits[1] |= next() % 2 << 15;
    long double x;
    memcpy(&x, bits, sizeof x);
    return x;
}

template <typename T> void mix(int row, T x, size_t bytes = sizeof(T)) {
    u64 bits[2] = {};
    memcpy(bits, &x, bytes);
    hashes[row] = (hashes[row] * 31 + bits[0]) * 37 + bits[1];
}
void mix(int row, long double x) { mix(row, x, 10); }

long double total(int count, ...) {
    va_list list;
    va_start(list, count);
    long double sum = 0;
    while (count--) sum += va_arg(list, long double);
    va_end(list);
    return sum;
}

constexpr u128 big = (u128)1 << 100;
const double pi = 3.14159265358979323846L;
long double operator""_k(long double x) { return x * 1000; }
struct Mean { char tag; long double sum; __int128 count; };

int main() {
    static_assert((big >> 98) == 4 && sizeof(Mean) == 48, "");
    Mean mean{};
    for (int i = 1; i < 10; i++) mean.sum += 1.0L / i, mean.count++;
    int cut = 7;
    cut *= mean.sum;
    __int128 before = mean.count--, chosen = cut ? before : 0;
    printf("%.19Lf %d %d %d %.17g %Lg\n", mean.sum, cut, (int)chosen, !mean.count, pi, 1.5_k);
    printf("%Le|%#.0Lf|%+010.2Lf|%LG|%.20Lg|%Lf|%Lf\n", 0.1L, 2.5L, -1.005L, 1e-7L, 0x1.0000000000000002p0L, -0.0L, 1 / (mean.sum * 0));
    std::vector<long double> products{1};
    for (int i = 1; i <= 25; i++) products.push_back(products.back() * i);
    printf("%.0Lf %Lg\n", products.back(), total(2, 0.25L, std::sqrt(products[2])));
    std::cout << std::fabs(-products[20]) << ' ' << std::max(products[1], products[3]) << '\n';

    for (int turn = 0; turn < 400; turn++) {
        u128 a = integer(), b = integer() | 1;
        __int128 s = a, t = b;
        int count = next() % 128;
        mix(0, a + b), mix(0, a - b), mix(0, a * b), mix(0, (~a & -b) ^ (a | b));
        mix(1, a / b), mix(1, a % b), mix(1, s / t), mix(1, s % t);
        mix(2, a << count), mix(2, a >> count), mix(2, s >> count);
        mix(3, (a < b) + 2 * (s <= t) + 4 * (a != b) + 8 * (s >= (long)a));
        mix(4, (double)a), mix(4, (float)s), mix(4, (long double)s), mix(4, (__int128)((double)s / 3));
        long double x = real(), y = turn % 4 ? real() : x * (1 + next() % 3 * 0x1p-60L);
        mix(5, x + y), mix(5, x - y);
        mix(6, x * y);
        mix(7, x / y);
        mix(8, (x < y) + 2 * (x == y) + 4 * (x >= y));
        mix(9, (double)x), mix(9, (float)x), mix(9, (long double)(double)y);
        mix(10, fabsl(x) < 1e18 ? (long)x : 0), mix(10, (long double)word());
        mix(11, sqrtl(fabsl(x)));
    }
    for (u64 hash : hashes) printf("%016llx\n", hash);
}
