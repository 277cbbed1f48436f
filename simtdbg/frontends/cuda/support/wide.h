// Arithmetic on `__int128` and on `long double`, which no register holds. lowering/wide_numbers.py calls it.
typedef __int128 __int128_t;
typedef unsigned __int128 __uint128_t;

#define U64 unsigned long
#define U128 unsigned __int128
#define WORDS(x) __simt_bitcast<__simt_words>(x)
#define IS_SIGNED(T) __is_same(T, __int128)

struct __simt_words { U64 low, high; };
template <typename T> T __simt_join(U64 low, U64 high) { return __simt_bitcast<T>(__simt_words{low, high}); }

// ---- Integers

#define BY_WORDS(name, low_word, high_word) \
    template <typename T> T name(T x, T y) { \
        __simt_words a = WORDS(x), b = WORDS(y);        \
        return __simt_join<T>(low_word, high_word);     \
    }

BY_WORDS(__simt_wide_add, a.low + b.low, a.high + b.high + (a.low + b.low < a.low))
BY_WORDS(__simt_wide_sub, a.low - b.low, a.high - b.high - (a.low < b.low))
BY_WORDS(__simt_wide_mul, a.low * b.low, __simt_op_mulhi(a.low, b.low) + a.low * b.high + a.high * b.low)
BY_WORDS(__simt_wide_and, a.low & b.low, a.high & b.high)
BY_WORDS(__simt_wide_or, a.low | b.low, a.high | b.high)
BY_WORDS(__simt_wide_xor, a.low ^ b.low, a.high ^ b.high)

template <typename T> T __simt_wide_neg(T x) { return 0 - x; }
template <typename T> T __simt_wide_not(T x) { return __simt_join<T>(~WORDS(x).low, ~WORDS(x).high); }

template <typename T> T __simt_wide_shl(T x, unsigned count) {
    __simt_words a = WORDS(x);
    unsigned n = count & 63;
    if (count & 64) return __simt_join<T>(0, a.low << n);
    return __simt_join<T>(a.low << n, a.high << n | a.low >> 1 >> (63 - n));
}

template <typename T> T __simt_wide_shr(T x, unsigned count) {
    __simt_words a = WORDS(x);
    unsigned n = count & 63;
    U64 high = IS_SIGNED(T) ? (long)a.high >> n : a.high >> n;
    if (count & 64) return __simt_join<T>(high, IS_SIGNED(T) ? (long)a.high >> 63 : 0);
    return __simt_join<T>(a.low >> n | a.high << 1 << (63 - n), high);
}

template <typename T> bool __simt_wide_eq(T x, T y) {
    return !((WORDS(x).low ^ WORDS(y).low) | (WORDS(x).high ^ WORDS(y).high));
}

template <typename T> bool __simt_wide_lt(T x, T y) {
    __simt_words a = WORDS(x), b = WORDS(y);
    if (a.high == b.high) return a.low < b.low;
    return IS_SIGNED(T) ? (long)a.high < (long)b.high : a.high < b.high;
}

template <typename T> bool __simt_wide_ne(T x, T y) { return !(x == y); }
template <typename T> bool __simt_wide_gt(T x, T y) { return y < x; }
template <typename T> bool __simt_wide_le(T x, T y) { return x < y || x == y; }
template <typename T> bool __simt_wide_ge(T x, T y) { return y <= x; }

int __simt_bit_length(U128 x) {
    return WORDS(x).high ? 128 - __simt_op_clz(WORDS(x).high) : 64 - __simt_op_clz(WORDS(x).low);
}

// One 32-bit digit of a long division. The divisor has its top bit set, and exceeds `rest`.
U64 __simt_next_digit(U64 &rest, unsigned next, U64 divisor) {
    U128 part = (U128)rest << 32 | next;
    U64 digit = __simt_op_min(rest / (divisor >> 32), 0xfffffffful);
    while ((U128)digit * divisor > part) digit--;
    rest = (U64)part - digit * divisor;
    return digit;
}

U128 __simt_divide(U128 x, U128 y) {
    __simt_words a = WORDS(x), b = WORDS(y);
    if (!a.high && !b.high) return a.low / b.low;
    if (!b.high) {
        U64 high = a.high / b.low;
        unsigned shift = __simt_op_clz(b.low);
        __simt_words part = WORDS(__simt_join<U128>(a.low, a.high % b.low) << shift);
        U64 upper = __simt_next_digit(part.high, part.low >> 32, b.low << shift);
        return __simt_join<U128>(upper << 32 | __simt_next_digit(part.high, part.low, b.low << shift), high);
    }
    U64 quotient = 0;
    for (int bit = __simt_bit_length(x) - __simt_bit_length(y); bit >= 0; bit--)
        if (y << bit <= x) x -= y << bit, quotient |= 1ul << bit;
    return quotient;
}

template <typename T> T __simt_wide_div(T x, T y) {
    bool x_negative = IS_SIGNED(T) && x < 0, y_negative = IS_SIGNED(T) && y < 0;
    T quotient = __simt_divide(x_negative ? -x : x, y_negative ? -y : y);
    return x_negative != y_negative ? -quotient : quotient;
}

template <typename T> T __simt_wide_rem(T x, T y) { return x - x / y * y; }

// ---- The x87's format: a 64-bit significand, then a 15-bit exponent and the sign

#define LEAST_EXPONENT (-16445)
#define NOT_FINITE 0x7fff

// A finite value, significand * 2^exponent. Where bits were lost, its lowest is set.
struct __simt_exact { bool negative; int exponent; U128 significand; };

bool __simt_is_finite(long double x) { return (WORDS(x).high & NOT_FINITE) != NOT_FINITE; }

__simt_exact __simt_take_apart(long double x) {
    int biased = WORDS(x).high & NOT_FINITE;
    return {bool(WORDS(x).high >> 15 & 1), LEAST_EXPONENT + biased - (biased > 0), WORDS(x).low};
}

U128 __simt_shift_keeping_loss(U128 x, int count) {
    return count > 127 ? U128(x != 0) : x >> count | (x >> count << count != x);
}

// To the nearest value with that many digits, and ties to even. Only the least exponent has fewer.
__simt_exact __simt_round(__simt_exact x, int digits, int least_exponent) {
    if (!__simt_on_device() && __simt_rounding_mode())
        __simt_runtime_call<void>("refuse", "a long double in a rounding mode other than FE_TONEAREST");
    if (!x.significand) return {x.negative, least_exponent, 0};
    int excess = __simt_op_max(__simt_bit_length(x.significand) - digits, least_exponent - x.exponent);
    U128 kept = excess > 2 ? __simt_shift_keeping_loss(x.significand, excess - 2) : x.significand << (2 - excess);
    kept = (kept + (1 + ((U64)kept >> 2 & 1))) >> 2;
    int carry = (U64)(kept >> digits);
    return {x.negative, x.exponent + excess + carry, kept >> carry};
}

long double __simt_put_together(__simt_exact exact) {
    __simt_exact x = __simt_round(exact, 64, LEAST_EXPONENT);
    U64 significand = x.significand, sign = (U64)x.negative << 15;
    int biased = significand >> 63 ? x.exponent - LEAST_EXPONENT + 1 : 0;
    if (biased >= NOT_FINITE) return __simt_join<long double>(1ul << 63, sign | NOT_FINITE);
    return __simt_join<long double>(significand, sign | biased);
}

// The bits of a float or a double, whose `infinity` is given without its sign.
U64 __simt_narrow(__simt_exact exact, int digits, int least_exponent, U64 infinity) {
    __simt_exact x = __simt_round(exact, digits, least_exponent);
    U64 biased = __simt_op_min((U64)(x.exponent - least_exponent), infinity >> (digits - 1));
    U64 bits = __simt_op_min((biased << (digits - 1)) + (U64)x.significand, infinity);
    return bits | x.negative * (infinity + (1ul << (digits - 1)));
}

// A double that takes part in an operation on an infinity, a NaN or a zero as this would.
double __simt_stand_in(long double x) {
    __simt_words a = WORDS(x);
    U64 size = !__simt_is_finite(x) ? 0x7fful << 52 | a.low << 1 >> 12 : a.low ? 0x3fful << 52 : 0;
    return __simt_bitcast<double>(a.high >> 15 << 63 | size);
}

#define EITHER_NOT_FINITE (!__simt_is_finite(x) || !__simt_is_finite(y))
// nvcc takes a long double in device code for a double.
#define UNLESS_PLAIN(is_special, operator)                       \
    if (__simt_on_device()) return (double)x operator(double) y; \
    if (is_special) return __simt_stand_in(x) operator __simt_stand_in(y);

long double __simt_wide_neg(long double x) { return __simt_join<long double>(WORDS(x).low, WORDS(x).high ^ 0x8000); }

long double __simt_wide_add(long double x, long double y) {
    UNLESS_PLAIN(EITHER_NOT_FINITE, +)
    bool swapped = (WORDS(x).high & NOT_FINITE) < (WORDS(y).high & NOT_FINITE);
    __simt_exact a = __simt_take_apart(swapped ? y : x), b = __simt_take_apart(swapped ? x : y);
    __int128 large = a.significand << 62;
    __int128 small = __simt_shift_keeping_loss(b.significand << 62, a.exponent - b.exponent);
    __int128 sum = a.negative == b.negative ? large + small : large - small;
    bool negative = sum ? a.negative != (sum < 0) : a.negative && b.negative;
    return __simt_put_together({negative, a.exponent - 62, U128(sum < 0 ? -sum : sum)});
}

long double __simt_wide_sub(long double x, long double y) { return x + (y == y ? -y : y); }

long double __simt_wide_mul(long double x, long double y) {
    UNLESS_PLAIN(EITHER_NOT_FINITE, *)
    __simt_exact a = __simt_take_apart(x), b = __simt_take_apart(y);
    return __simt_put_together({a.negative != b.negative, a.exponent + b.exponent, a.significand * b.significand});
}

long double __simt_wide_div(long double x, long double y) {
    UNLESS_PLAIN(EITHER_NOT_FINITE || !WORDS(x).low || !WORDS(y).low, /)
    __simt_exact a = __simt_take_apart(x), b = __simt_take_apart(y);
    int shift = 128 - __simt_bit_length(a.significand);
    U128 upper = (a.significand << shift) / b.significand;
    U128 rest = ((a.significand << shift) - upper * b.significand) << 3;
    if (__simt_bit_length(upper) > 66)
        return __simt_put_together({a.negative != b.negative, a.exponent - b.exponent - shift, upper | (rest != 0)});
    U128 lower = rest / b.significand, quotient = upper << 3 | lower | (lower * b.significand != rest);
    return __simt_put_together({a.negative != b.negative, a.exponent - b.exponent - shift - 3, quotient});
}

// Ordered as the finite values are.
__int128 __simt_rank(long double x) {
    __int128 size = __simt_join<__int128>(WORDS(x).low, WORDS(x).high & NOT_FINITE);
    return WORDS(x).high >> 15 & 1 ? -size : size;
}

bool __simt_wide_eq(long double x, long double y) {
    UNLESS_PLAIN(EITHER_NOT_FINITE, ==)
    return __simt_rank(x) == __simt_rank(y);
}

bool __simt_wide_lt(long double x, long double y) {
    UNLESS_PLAIN(EITHER_NOT_FINITE, <)
    return __simt_rank(x) < __simt_rank(y);
}

// ---- Conversions. The second argument only says to which type.

U128 __simt_convert(long x, U128 *) { return __simt_join<U128>(x, x >> 63); }
U128 __simt_convert(U64 x, U128 *) { return __simt_join<U128>(x, 0); }
U128 __simt_convert(double x, U128 *) { return (long double)x; }

U128 __simt_convert(long double x, U128 *) {
    __simt_exact a = __simt_take_apart(x);
    U128 size = a.exponent < -63 ? 0 : a.exponent < 0 ? a.significand >> -a.exponent : a.significand << a.exponent;
    return a.negative ? -size : size;
}

__simt_exact __simt_take_apart(U128 x) { return {false, 0, x}; }
__simt_exact __simt_take_apart(__int128 x) { return {x < 0, 0, U128(x < 0 ? -x : x)}; }
__simt_exact __simt_take_apart(U64 x) { return __simt_take_apart((U128)x); }
__simt_exact __simt_take_apart(long x) { return __simt_take_apart((__int128)x); }

template <typename T> long double __simt_convert(T x, long double *) { return __simt_put_together(__simt_take_apart(x)); }

long double __simt_convert(double x, long double *) {
    U64 bits = __simt_bitcast<U64>(x), fraction = bits << 12 >> 12, biased = bits >> 52 & 0x7ff;
    if (biased == 0x7ff) return __simt_join<long double>(1ul << 63 | fraction << 11, bits >> 63 << 15 | NOT_FINITE);
    return __simt_put_together({bool(bits >> 63), -1074 + (int)biased - (biased > 0), fraction | U64(biased > 0) << 52});
}

template <typename T> U64 __simt_convert(T x, U64 *) { return WORDS((U128)x).low; }

template <typename T> double __simt_convert(T x, double *) {
    if constexpr (__is_same(T, long double))
        if (!__simt_is_finite(x)) return __simt_stand_in(x);
    return __simt_bitcast<double>(__simt_narrow(__simt_take_apart(x), 53, -1074, 0x7fful << 52));
}

template <typename T> float __simt_convert(T x, float *) {
    if constexpr (__is_same(T, long double))
        if (!__simt_is_finite(x)) return __simt_stand_in(x);
    return __simt_bitcast<float>((unsigned)__simt_narrow(__simt_take_apart(x), 24, -149, 0xffu << 23));
}

// ---- The functions of <math.h> that are exact

long double fabsl(long double x) { return __simt_join<long double>(WORDS(x).low, WORDS(x).high & NOT_FINITE); }
long double fabs(long double x) { return fabsl(x); }
long double abs(long double x) { return fabsl(x); }

long double sqrtl(long double x) {
    if (!__simt_is_finite(x) || x <= 0) return __simt_op_sqrt(__simt_stand_in(x));
    __simt_exact a = __simt_take_apart(x);
    int shift = 128 - __simt_bit_length(a.significand);
    shift -= (a.exponent - shift) & 1;
    U128 square = a.significand << shift, root = 0;
    for (int bit = 63; bit >= 0; bit--)
        if (U128 trial = root | 1ul << bit; trial * trial <= square) root = trial;
    bool up = square - root * root > root;  // past (root + 1/2)^2
    return __simt_put_together({false, (a.exponent - shift) / 2, root + up});
}

long double sqrt(long double x) { return sqrtl(x); }

namespace std {
using ::fabsl;
using ::sqrtl;
}
