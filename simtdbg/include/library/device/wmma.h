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

// How elements of type T are stored, and the type in which they are multiplied.
#define ELEMENT(T, Stored, Wide, value)                          \
    template <> struct __element<T> {                            \
        typedef Stored stored;                                   \
        __device__ static Wide widen(Stored x) { return value; } \
    };

template <typename T> struct __element {
    typedef T stored;
    __device__ static auto widen(T x) { return +x; }
};

ELEMENT(int, int, long long, x)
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
    __device__ static unsigned first(unsigned block, unsigned run) {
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

template <typename Use, int M, int N, int K, typename T, typename Layout, typename Stored>
__device__ void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &matrix, const Stored *from,
                                 unsigned stride) {
    static_assert(__is_same(Stored, typename __element<T>::stored), "the matrix has another type than the fragment");
    static_assert(!__is_same(Use, accumulator), "loading an accumulator needs mem_row_major or mem_col_major");
    typedef __operand<Use, M, N, K, T> held;
    constexpr bool along_k = __is_same(Use, matrix_a) == __is_same(Layout, row_major);
    __require_layout<along_k ? K : held::lines>(from, stride);
    __simt_sync_warp(__warp_lanes());
    unsigned line_step = along_k ? stride : 1, k_step = along_k ? 1 : stride;
    from += __simt_lane() % 32 / 4 * line_step + __simt_lane() % 4 * held::packed * k_step;
    for (unsigned block = 0; block < held::lines / 8; block++)
        for (unsigned run = 0; run < held::runs; run++) {
            auto *to = matrix.x + held::first(block, run);
            auto *start = from + block * 8 * line_step + run * 4 * held::packed * k_step;
            for (unsigned i = 0; i < held::packed; i++) to[i] = start[i * k_step];
        }
    for (int i = held::distinct; i < matrix.num_elements; i++) matrix.x[i] = matrix.x[i - held::distinct];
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

// Widens a lane's part of A or B, and sorts it by block and then along K.
template <typename Wide, typename Use, int M, int N, int K, typename T, typename Layout>
__device__ void __unpack(Wide *to, const fragment<Use, M, N, K, T, Layout> &matrix) {
    typedef __operand<Use, M, N, K, T> held;
    for (unsigned block = 0; block < held::lines / 8; block++)
        for (unsigned run = 0; run < held::runs; run++) {
            auto *from = matrix.x + held::first(block, run);
            for (unsigned i = 0; i < held::packed; i++) *to++ = __element<T>::widen(from[i]);
        }
}

template <int M, int N, int K, typename D, typename T, typename LayoutA, typename LayoutB, typename C>
__device__ void __multiply(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                           const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                           const fragment<accumulator, M, N, K, C> &c, bool saturates) {
    constexpr unsigned packed = __operand<matrix_a, M, N, K, T>::packed, part = K / 4;
    constexpr unsigned long_blocks = (M < N ? N : M) / 8, short_blocks = (M < N ? M : N) / 8;
    decltype(__element<T>::widen(a.x[0])) long_side[long_blocks * part], short_side[short_blocks * part];
    __unpack(M < N ? short_side : long_side, a);
    __unpack(M < N ? long_side : short_side, b);
    // In each tile, a lane's two sums share a line of the long side, and have neighbouring ones of the short.
    __simt_u64 lanes = __warp_lanes();
    unsigned shared_holders = __simt_lane() & 28, own_holders = __simt_lane() % 4 * 8;
    for (unsigned tile = 0; tile < M * N / 64; tile++) {
        auto first = __element<C>::widen(c.x[2 * tile]), second = __element<C>::widen(c.x[2 * tile + 1]);
        auto *shared = long_side + tile % long_blocks * part, *own = short_side + tile / long_blocks * part;
        for (unsigned k = 0; k < K; k++) {
            unsigned place = k / (4 * packed) * packed + k % packed, holder = k / packed % 4;
            auto factor = __simt_shuffle(lanes, shared[place], shared_holders + holder, 32), mine = own[place];
            first += factor * __simt_shuffle(lanes, mine, own_holders + holder, 32);
            second += factor * __simt_shuffle(lanes, mine, own_holders + holder + 4, 32);
        }
        if constexpr (__is_same(D, int))
            if (saturates) {
                first = llmin(llmax(first, -0x80000000LL), 0x7fffffff);
                second = llmin(llmax(second, -0x80000000LL), 0x7fffffff);
            }
        d.x[2 * tile] = first;
        d.x[2 * tile + 1] = second;
    }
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
