// Numbers from text, and the integer arithmetic of <stdlib.h>.
#define ERANGE 34

__host__ int __simt_digit_value(int c) {
    if (isdigit(c)) return c - '0';
    return isalpha(c) ? (c | 32) - 'a' + 10 : 36;
}

// Reads an integer that saturates at `most`, or at `most_negative` after a minus sign.
__host__ unsigned long __simt_read_integer(const char *text, char **end, int base, unsigned long most,
                                           unsigned long most_negative) {
    const char *p = text;
    while (isspace(*p)) p++;
    bool negative = *p == '-';
    if (negative || *p == '+') p++;
    if ((base == 0 || base == 16) && p[0] == '0' && (p[1] | 32) == 'x' && isxdigit(p[2])) {
        p += 2;
        base = 16;
    }
    if (base == 0) base = *p == '0' ? 8 : 10;

    const char *first = p;
    unsigned long value = 0;
    bool overflowed = false;
    for (int digit; (digit = __simt_digit_value(*p)) < base; p++) {
        unsigned long next = value * base + digit;
        if (__simt_op_mulhi(value, (unsigned long)base) || next < (unsigned long)digit) overflowed = true;
        value = next;
    }
    if (end) *end = (char *)(p == first ? text : p);
    if (negative) most = most_negative;
    if (!overflowed && value <= most) return negative ? -value : value;
    errno = ERANGE;
    return most;
}

__host__ long strtol(const char *text, char **end, int base) {
    return __simt_read_integer(text, end, base, LONG_MAX, 1UL << 63);
}

__host__ unsigned long strtoul(const char *text, char **end, int base) {
    return __simt_read_integer(text, end, base, ULONG_MAX, ULONG_MAX);
}

__host__ long long strtoll(const char *text, char **end, int base) { return strtol(text, end, base); }
__host__ unsigned long long strtoull(const char *text, char **end, int base) {
    return strtoul(text, end, base);
}
__host__ intmax_t strtoimax(const char *text, char **end, int base) { return strtol(text, end, base); }
__host__ uintmax_t strtoumax(const char *text, char **end, int base) { return strtoul(text, end, base); }
__host__ int atoi(const char *text) { return (int)strtol(text, 0, 10); }
__host__ long atol(const char *text) { return strtol(text, 0, 10); }
__host__ long long atoll(const char *text) { return strtol(text, 0, 10); }

// The text may be a whole file, so the runtime is shown only its first word.
__host__ double __simt_read_real(const char *text, char **end, int size) {
    size_t length = 0;
    while (isspace(text[length])) length++;
    while (text[length] > ' ' && text[length] != ',') length++;
    return __simt_runtime_call<double>("strtod", text, length, end, size, &errno);
}

__host__ double strtod(const char *text, char **end) { return __simt_read_real(text, end, 8); }
__host__ float strtof(const char *text, char **end) { return (float)__simt_read_real(text, end, 4); }
__host__ double atof(const char *text) { return strtod(text, 0); }

int abs(int x) { return __simt_op_abs(x); }
long abs(long x) { return __simt_op_abs(x); }
long long abs(long long x) { return __simt_op_abs(x); }
float abs(float x) { return __simt_op_abs(x); }
double abs(double x) { return __simt_op_abs(x); }
long labs(long x) { return __simt_op_abs(x); }
long long llabs(long long x) { return __simt_op_abs(x); }

#define DIVISION(name, T)               \
    struct name##_t {                   \
        T quot;                         \
        T rem;                          \
    };                                  \
    __host__ name##_t name(T a, T b) {  \
        name##_t both = {a / b, a % b}; \
        return both;                    \
    }                                   \
    namespace std {                     \
    using ::name;                       \
    using ::name##_t;                   \
    }

DIVISION(div, int)
DIVISION(ldiv, long)
DIVISION(lldiv, long long)

namespace std {
using ::abs;
using ::atof;
using ::atoi;
using ::atol;
using ::atoll;
using ::labs;
using ::llabs;
using ::strtod;
using ::strtof;
using ::strtol;
using ::strtoll;
using ::strtoul;
using ::strtoull;
}
