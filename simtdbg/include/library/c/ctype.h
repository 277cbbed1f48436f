// Character classes in the "C" locale. Each true result is the bit that glibc returns.
#define WITHIN(c, first, last) ((unsigned)(c) - (first) <= (unsigned)((last) - (first)))

#define CHARACTER_CLASS(name, bit, test)                \
    __host__ int name(int c) { return (test) * (bit); } \
    namespace std {                                     \
    using ::name;                                       \
    }

CHARACTER_CLASS(isupper, 256, WITHIN(c, 'A', 'Z'))
CHARACTER_CLASS(islower, 512, WITHIN(c, 'a', 'z'))
CHARACTER_CLASS(isalpha, 1024, WITHIN(c | 32, 'a', 'z'))
CHARACTER_CLASS(isdigit, 1, WITHIN(c, '0', '9'))
CHARACTER_CLASS(isxdigit, 4096, WITHIN(c, '0', '9') | WITHIN(c | 32, 'a', 'f'))
CHARACTER_CLASS(isspace, 8192, (c == ' ') | WITHIN(c, '\t', '\r'))
CHARACTER_CLASS(isprint, 16384, WITHIN(c, ' ', '~'))
CHARACTER_CLASS(isgraph, 32768, WITHIN(c, '!', '~'))
CHARACTER_CLASS(isblank, 1, (c == ' ') | (c == '\t'))
CHARACTER_CLASS(iscntrl, 2, WITHIN(c, 0, 31) | (c == 127))
CHARACTER_CLASS(ispunct, 4, isgraph(c) && !isalnum(c))
CHARACTER_CLASS(isalnum, 8, WITHIN(c, '0', '9') | WITHIN(c | 32, 'a', 'z'))

__host__ int isascii(int c) { return WITHIN(c, 0, 127); }
__host__ int tolower(int c) { return WITHIN(c, 'A', 'Z') ? c + 32 : c; }
__host__ int toupper(int c) { return WITHIN(c, 'a', 'z') ? c - 32 : c; }

namespace std {
using ::tolower;
using ::toupper;
}
