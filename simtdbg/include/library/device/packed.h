// The SIMD intrinsics, which treat a word as two halves or four bytes.

// `value` is an expression in the parts x and y, which have type `Part`.
#define PACKED(name, Part, value)                                    \
    __device__ unsigned name(unsigned a, unsigned b) {               \
        unsigned word = 0, ones = (1u << 8 * sizeof(Part)) - 1;      \
        for (int shift = 0; shift < 32; shift += 8 * sizeof(Part)) { \
            int x = (Part)(a >> shift), y = (Part)(b >> shift);      \
            word |= ((value) & ones) << shift;                       \
        }                                                            \
        return word;                                                 \
    }

// `test` gives 1 or 0 in the `set` form, and all ones or 0 in the `cmp` form.
#define COMPARISON(name, Part, test) \
    PACKED(__vset##name, Part, test) \
    PACKED(__vcmp##name, Part, -(test))

#define WITH_SIGNEDNESS(sign, n, Part, least, most)                \
    PACKED(__vadd##sign##s##n, Part, min(max(x + y, least), most)) \
    PACKED(__vsub##sign##s##n, Part, min(max(x - y, least), most)) \
    PACKED(__vmin##sign##n, Part, min(x, y))                       \
    PACKED(__vmax##sign##n, Part, max(x, y))                       \
    PACKED(__vabsdiff##sign##n, Part, abs(x - y))                  \
    PACKED(__vavg##sign##n, Part, (x + y + (x + y >= 0)) >> 1)     \
    COMPARISON(lt##sign##n, Part, x < y)                           \
    COMPARISON(le##sign##n, Part, x <= y)                          \
    COMPARISON(gt##sign##n, Part, x > y)                           \
    COMPARISON(ge##sign##n, Part, x >= y)                          \
    __device__ unsigned __vsad##sign##n(unsigned a, unsigned b) {  \
        return __simt_sum##n(__vabsdiff##sign##n(a, b));           \
    }

#define WITH_PARTS(n, Base, most)                                              \
    WITH_SIGNEDNESS(s, n, signed Base, -most - 1, most)                        \
    WITH_SIGNEDNESS(u, n, unsigned Base, 0, 2 * most + 1)                      \
    PACKED(__vadd##n, unsigned Base, x + y)                                    \
    PACKED(__vsub##n, unsigned Base, x - y)                                    \
    PACKED(__vhaddu##n, unsigned Base, (x + y) >> 1)                           \
    COMPARISON(eq##n, unsigned Base, x == y)                                   \
    COMPARISON(ne##n, unsigned Base, x != y)                                   \
    __device__ unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }      \
    __device__ unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }  \
    __device__ unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); } \
    __device__ unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }

__device__ unsigned __simt_sum2(unsigned word) { return (word & 0xffff) + (word >> 16); }
__device__ unsigned __simt_sum4(unsigned word) {
    return __simt_sum2((word & 0xff00ff) + (word >> 8 & 0xff00ff));
}

WITH_PARTS(2, short, 32767)
WITH_PARTS(4, char, 127)
