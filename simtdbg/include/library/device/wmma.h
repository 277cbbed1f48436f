// Matrix multiplication by a warp, as tensor cores do it.
//
// CUDA leaves a fragment's layout open, but programs index fragments, so this is that of sm_80 and sm_90. An
// accumulator lies in tiles of 8 by 8, of which a lane holds two neighbours. For A and B, see `__operand`.
namespace nvcuda {
namespace wmma {

struct matrix_a {};
struct matrix_b {};
struct accumulator {};
struct row_major {};
struct col_major {};
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32 {};
}

// Repeats a statement for each `i` below a constant of at most 4. Unlike a loop, it leaves arrays in registers.
#define ONCE(i, value, count, ...) if constexpr (value < (count)) { constexpr unsigned i = value; __VA_ARGS__; }
#define UNROLLED(i, count, ...) \
    { ONCE(i, 0, count, __VA_ARGS__) ONCE(i, 1, count, __VA_ARGS__) ONCE(i, 2, count, __VA_ARGS__) ONCE(i, 3, count, __VA_ARGS__) }

// How elements of type T are stored, and the type in which they are multiplied. Floats are exact for 8-bit
// integers, since a product sums only 16 terms.
#define ELEMENT(T, Stored, Wide, value)                          \
    template <> struct __element<T> {                            \
        typedef Stored stored;                                   \
        __device__ static Wide widen(Stored x) { return value; } \
    };

template <typename T> struct __element {
    typedef T stored;
    __device__ static float widen(T x) { return x; }
};

ELEMENT(double, double, double, x)
ELEMENT(__half, __half, float, x)
ELEMENT(__nv_bfloat16, __nv_bfloat16, float, x)
ELEMENT(precision::tf32, float, float, __uint_as_float(__float_as_uint(x) & 0xffffe000))

__device__ float __float_to_tf32(float x) {
    return isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & 0xffffe000) : x;
}

// A's rows or B's columns, which both run along K, as a warp holds them. Each of a lane's registers has
// neighbours along K, and four lanes' registers make a run. Eight such runs, of eight lines, make a block.
template <typename Use, int M, int N, int K, typename T> struct __operand {
    static constexpr int lines = __is_same(Use, matrix_a) ? M : N;
    static constexpr int distinct = lines * K / 32;
    static constexpr int packed = sizeof(typename __element<T>::stored) < 4 ? 4 / sizeof(T) : 1;
    static constexpr int runs = K / (4 * packed); // in a line

    // Gives the element of a lane that starts its part of this run, for the lines from `8 * block` on.
    static constexpr unsigned first(unsigned block, unsigned run) {
        if constexpr (runs == 1) return block * packed;
        else if constexpr (lines == 8 || (lines == 16 && __is_same(Use, matrix_b))) return (block * 2 + run) * packed;
        else return (block / 2 * 4 + run * 2 + block % 2) * packed;
    }
};

template <typename T, typename... Options> constexpr bool __is_one_of = (__is_same(T, Options) || ...);

template <typename Use, int M, int N, int K, typename T, typename Layout> constexpr bool __is_fragment() {
    bool is_usual = K == 16 && ((M == 16 && N == 16) || (M == 32 && N == 8) || (M == 8 && N == 32));
    bool is_tf32 = M == 16 && N == 16 && K == 8, is_small = M == 8 && N == 8;
    bool is_double = is_small && K == 4 && __is_same(T, double);
    if (__is_same(Use, accumulator))
        return __is_same(Layout, void) &&
               ((is_usual && __is_one_of<T, __half, float, int>) || (is_tf32 && __is_same(T, float)) ||
                is_double || (is_small && (K == 32 || K == 128) && __is_same(T, int)));
    return __is_one_of<Use, matrix_a, matrix_b> && __is_one_of<Layout, row_major, col_major> &&
           ((is_usual && __is_one_of<T, __half, __nv_bfloat16, signed char, unsigned char>) ||
            (is_tf32 && __is_same(T, precision::tf32)) || is_double);
}

// A and B of halves always have 16 elements. Those past the distinct ones are copies, which `mma_sync` ignores.
template <typename Use, int M, int N, int K, typename T, typename Layout = void> struct alignas(8) fragment {
    static_assert(__is_fragment<Use, M, N, K, T, Layout>(), "CUDA has no fragment of this shape, type and layout");
    typedef T element_type;
    typedef typename __element<T>::stored storage_element_type;
    static constexpr int num_elements = __is_same(Use, accumulator) ? M * N / 32
                                        : __is_same(T, __half)      ? 16
                                                                    : __operand<Use, M, N, K, T>::distinct;
    static constexpr int num_storage_elements = num_elements;
    storage_element_type x[num_elements];
};

// A warp here is 32 lanes; a wider one is two of them.
__device__ __simt_u64 __warp_lanes() { return 0xffffffffULL << (__simt_lane() & 32); }

// A wide accumulator is laid out as the transpose of a tall one.
template <int M, int N> __device__ int __row_of(int element) {
    if constexpr (M < N) return __column_of<N, M>(element);
    else return element / 2 % (M / 8) * 8 + __simt_lane() % 32 / 4;
}

template <int M, int N> __device__ int __column_of(int element) {
    if constexpr (M < N) return __row_of<N, M>(element);
    else return element / 2 / (M / 8) * 8 + __simt_lane() % 4 * 2 + element % 2;
}

template <int M, int N> __device__ unsigned __place_of(int element, unsigned stride, layout_t layout) {
    unsigned row = __row_of<M, N>(element), column = __column_of<M, N>(element);
    return layout == mem_row_major ? row * stride + column : column * stride + row;
}

// A matrix in memory starts at a multiple of 32 bytes, and its rows or columns at multiples of 16. Tiles
// that are narrower than that may lie side by side, as in NVIDIA's sample for 8-bit integers.
template <unsigned Length, typename T> __device__ void __require_layout(const T *start, unsigned stride) {
    constexpr unsigned bytes = Length * sizeof(T);
    __simt_require_aligned(start, bytes < 32 ? bytes : 32);
    __simt_require_matrix_stride(stride, (bytes < 16 ? bytes : 16) / sizeof(T));
}

template <typename Fragment, typename Value>
__device__ void fill_fragment(Fragment &matrix, const Value &value) {
    typename Fragment::storage_element_type element = value;
    for (int i = 0; i < Fragment::num_elements; i++) matrix.x[i] = element;
}

template <typename T> struct alignas(4) __word {
    T x[4 / sizeof(T)];
};

// Loads the neighbours along K that share a register, and makes the fragment's copies of them.
template <int Packed, bool AreAdjacent, int Distinct, int Count, typename T>
__device__ void __load_register(T *to, const T *from, unsigned step) {
    if constexpr (Packed > 1 && AreAdjacent) {
        __word<T> word = *(const __word<T> *)from;
        UNROLLED(copy, Count / Distinct, *(__word<T> *)(to + copy * Distinct) = word)
    } else {
        UNROLLED(i, Packed, T element = from[i * step]; UNROLLED(copy, Count / Distinct, to[copy * Distinct + i] = element))
    }
}

template <typename Use, int M, int N, int K, typename T, typename Layout, typename Stored>
__device__ void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &matrix, const Stored *from,
                                 unsigned stride) {
    static_assert(__is_same(Stored, typename __element<T>::stored), "the matrix has another type than the fragment");
    static_assert(!__is_same(Use, accumulator), "loading an accumulator needs mem_row_major or mem_col_major");
    typedef __operand<Use, M, N, K, T> held;
    constexpr int count = fragment<Use, M, N, K, T, Layout>::num_elements;
    constexpr bool along_k = __is_same(Use, matrix_a) == __is_same(Layout, row_major);
    __require_layout<along_k ? K : held::lines>(from, stride);
    __simt_sync_warp(__warp_lanes());
    unsigned line_step = along_k ? stride : 1, k_step = along_k ? 1 : stride;
    from += __simt_lane() % 32 / 4 * line_step + __simt_lane() % 4 * held::packed * k_step;
    UNROLLED(block, held::lines / 8, UNROLLED(run, held::runs,
        __load_register<held::packed, along_k, held::distinct, count>(
            matrix.x + held::first(block, run), from + block * 8 * line_step + run * 4 * held::packed * k_step, k_step)))
    __simt_sync_warp(__warp_lanes());
}

template <int M, int N, int K, typename T>
__device__ void load_matrix_sync(fragment<accumulator, M, N, K, T> &matrix, const T *from, unsigned stride,
                                 layout_t layout) {
    __require_layout<(M < N ? M : N)>(from, stride);
    __simt_sync_warp(__warp_lanes());
    for (int i = 0; i < M * N / 32; i++) matrix.x[i] = from[__place_of<M, N>(i, stride, layout)];
    __simt_sync_warp(__warp_lanes());
}

template <int M, int N, int K, typename T>
__device__ void store_matrix_sync(T *to, const fragment<accumulator, M, N, K, T> &matrix, unsigned stride,
                                  layout_t layout) {
    __require_layout<(M < N ? M : N)>(to, stride);
    __simt_sync_warp(__warp_lanes());
    for (int i = 0; i < M * N / 32; i++) to[__place_of<M, N>(i, stride, layout)] = matrix.x[i];
    __simt_sync_warp(__warp_lanes());
}

template <typename Wide, int Count> struct __part {
    Wide x[Count];
};

// Widens a lane's part of one block of A or B, in order along K.
template <unsigned Block, typename Use, int M, int N, int K, typename T, typename Layout>
__device__ auto __unpack(const fragment<Use, M, N, K, T, Layout> &matrix) {
    typedef __operand<Use, M, N, K, T> held;
    __part<decltype(__element<T>::widen(matrix.x[0])), K / 4> part;
    UNROLLED(k, K / 4, part.x[k] = __element<T>::widen(matrix.x[held::first(Block, k / held::packed) + k % held::packed]))
    return part;
}

// Gives one of the two sums that a lane holds of a tile.
template <typename D, unsigned Odd, typename Wide, int Count, typename C>
__device__ D __add_products(__simt_u64 lanes, __part<Wide, Count> rows, __part<Wide, Count> columns, C before, bool saturates) {
    Wide sum = __is_same(C, int) ? 0 : __element<C>::widen(before);
    UNROLLED(k, Count, sum = __simt_mma(lanes, rows.x[k], columns.x[k], sum, Odd))
    if constexpr (__is_same(C, int)) {
        long long whole = (long long)before + (int)sum;
        return saturates ? llmin(llmax(whole, -0x80000000LL), 0x7fffffff) : whole;
    } else {
        return sum;
    }
}

template <int M, int N, int K, typename D, typename T, typename LayoutA, typename LayoutB, typename C>
__device__ void __multiply(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                           const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                           const fragment<accumulator, M, N, K, C> &c, bool saturates) {
    // A wide product is made as the transpose of a tall one.
    constexpr unsigned long_blocks = (M < N ? N : M) / 8, short_blocks = (M < N ? M : N) / 8;
    decltype(__unpack<0>(a)) long_side[long_blocks], short_side[short_blocks];
    UNROLLED(i, M / 8, (M < N ? short_side : long_side)[i] = __unpack<i>(a))
    UNROLLED(i, N / 8, (M < N ? long_side : short_side)[i] = __unpack<i>(b))
    __simt_u64 lanes = __warp_lanes();
    UNROLLED(tile, M * N / 64, UNROLLED(odd, 2,
        d.x[2 * tile + odd] = __add_products<D, odd>(
            lanes, long_side[tile % long_blocks], short_side[tile / long_blocks], c.x[2 * tile + odd], saturates)))
}

template <typename T, typename Sum> constexpr bool __can_accumulate() {
    if (__is_same(T, __half)) return __is_one_of<Sum, __half, float>;
    if (__is_one_of<T, signed char, unsigned char>) return __is_same(Sum, int);
    return __is_same(T, double) || __is_same(Sum, float);
}

template <int M, int N, int K, typename D, typename T, typename LayoutA, typename LayoutB, typename C>
__device__ void mma_sync(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                         const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                         const fragment<accumulator, M, N, K, C> &c) {
    static_assert(__can_accumulate<T, C>() && __can_accumulate<T, D>(),
                  "CUDA has no mma_sync with accumulators of this type for these factors");
    __multiply(d, a, b, c, false);
}

template <int M, int N, int K, typename C, typename T, typename LayoutA, typename LayoutB>
__device__ void mma_sync(fragment<accumulator, M, N, K, C> &d, const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                         const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                         const fragment<accumulator, M, N, K, C> &c, bool saturates) {
    static_assert(__is_same(C, int) && __can_accumulate<T, C>(), "only sums of 8-bit integers can saturate");
    __multiply(d, a, b, c, saturates);
}

}  // namespace wmma
}  // namespace nvcuda
