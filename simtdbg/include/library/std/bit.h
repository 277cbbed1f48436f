// C++20's <bit> and <numbers>.
namespace std {
enum class endian { little = 1234, big = 4321, native = little };

template <typename To, typename From, typename = enable_if_t<sizeof(To) == sizeof(From)>>
constexpr To bit_cast(const From &value) {
    return __simt_bitcast<To>(value);
}

// Each takes only unsigned integers.
#define BITS(Result, name, ...)                                                            \
    template <typename T, typename = enable_if_t<is_unsigned_v<T> && !__is_same(T, bool)>> \
    constexpr Result name(T x __VA_OPT__(, ) __VA_ARGS__)
#define WIDTH (8 * (int)sizeof(T))

BITS(int, popcount) { return __builtin_popcountl(x); }
BITS(bool, has_single_bit) { return std::popcount(x) == 1; }
BITS(T, bit_width) { return x ? 64 - __builtin_clzl(x) : 0; }
BITS(int, countl_zero) { return WIDTH - std::bit_width(x); }
BITS(int, countr_zero) { return x ? __builtin_ctzl(x) : WIDTH; }
BITS(int, countl_one) { return std::countl_zero(T(~x)); }
BITS(int, countr_one) { return std::countr_zero(T(~x)); }
BITS(T, bit_floor) { return x ? T(1) << (std::bit_width(x) - 1) : 0; }
BITS(T, bit_ceil) { return x > 1 ? T(1) << std::bit_width(T(x - 1)) : 1; }
BITS(T, rotl, int count) { return (x << (count & (WIDTH - 1))) | (x >> (-(unsigned)count & (WIDTH - 1))); }
BITS(T, rotr, int count) { return std::rotl(x, -(count & (WIDTH - 1))); }

namespace numbers {
#define NUMBER(name, value)                                             \
    template <typename T> constexpr T name##_v = T(value);              \
    template <> constexpr long double name##_v<long double> = value##L; \
    constexpr double name = value;

NUMBER(e, 2.718281828459045235360287)
NUMBER(log2e, 1.442695040888963407359924)
NUMBER(log10e, 0.434294481903251827651128)
NUMBER(pi, 3.141592653589793238462643)
NUMBER(inv_pi, 0.318309886183790671537767)
NUMBER(inv_sqrtpi, 0.564189583547756286948079)
NUMBER(ln2, 0.693147180559945309417232)
NUMBER(ln10, 2.302585092994045684017991)
NUMBER(sqrt2, 1.414213562373095048801688)
NUMBER(sqrt3, 1.732050807568877293527446)
NUMBER(inv_sqrt3, 0.577350269189625764509148)
NUMBER(egamma, 0.577215664901532860606512)
NUMBER(phi, 1.618033988749894848204586)
}
}
