// Matrix multiplication by a warp, as tensor cores do it.
//
// CUDA leaves a fragment's layout open. Here a lane holds one row of A or one column of B. An accumulator is
// laid out as on sm_80 and later: in tiles of 8 by 8, of which a lane holds two neighbours.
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

ELEMENT(__half, __half, float, x)
ELEMENT(__nv_bfloat16, __nv_bfloat16, float, x)
ELEMENT(precision::tf32, float, float, __uint_as_float(__float_as_uint(x) & 0xffffe000))

__device__ float __float_to_tf32(float x) {
    return isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & 0xffffe000) : x;
}

template <typename Use, int M, int N, int K, typename T, typename Layout = void> struct fragment {
    typedef typename __element<T>::stored element_type;
    typedef element_type storage_element_type;
    static constexpr int num_elements = __is_same(Use, accumulator) ? M * N / 32 : K;
    static constexpr int num_storage_elements = num_elements;
    element_type x[num_elements];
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
    typename Fragment::element_type element = value;
    for (int i = 0; i < Fragment::num_elements; i++) matrix.x[i] = element;
}

template <typename Use, int M, int N, int K, typename T, typename Layout, typename Stored>
__device__ void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &matrix, const Stored *from,
                                 unsigned stride) {
    constexpr bool along_k = __is_same(Use, matrix_a) == __is_same(Layout, row_major);
    __require_layout<along_k ? K : __is_same(Use, matrix_a) ? M : N>(from, stride);
    __simt_sync_warp(__warp_lanes());
    from += __simt_lane() % (__is_same(Use, matrix_a) ? M : N) * (along_k ? stride : 1);
    for (int k = 0; k < K; k++) matrix.x[k] = from[along_k ? k : k * stride];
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

template <int M, int N, int K, typename D, typename T, typename LayoutA, typename LayoutB, typename C>
__device__ void mma_sync(fragment<accumulator, M, N, K, D> &d,
                         const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                         const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                         const fragment<accumulator, M, N, K, C> &c) {
    decltype(__element<T>::widen(a.x[0])) row[K], column[K];
    for (int k = 0; k < K; k++) {
        row[k] = __element<T>::widen(a.x[k]);
        column[k] = __element<T>::widen(b.x[k]);
    }
    __simt_u64 lanes = __warp_lanes();
    for (int i = 0; i < M * N / 32; i++) {
        auto sum = __element<C>::widen(c.x[i]);
        int m = __row_of<M, N>(i), n = __column_of<M, N>(i);
        for (int k = 0; k < K; k++)
            sum += __simt_shuffle(lanes, row[k], m, 32) * __simt_shuffle(lanes, column[k], n, 32);
        d.x[i] = sum;
    }
}

}  // namespace wmma
}  // namespace nvcuda
