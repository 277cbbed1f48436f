typedef int (*__compar_fn_t)(const void *, const void *);

__host__ void __simt_merge_sort(char *first, size_t count, size_t size, __compar_fn_t compare, char *spare) {
    size_t half = count / 2;
    char *middle = first + half * size, *last = first + count * size;
    if (half > 1) __simt_merge_sort(first, half, size, compare, spare);
    if (count - half > 1) __simt_merge_sort(middle, count - half, size, compare, spare);

    char *left = first, *right = middle, *out = spare;
    while (left != middle && right != last) {
        if (compare(left, right) <= 0) {
            __simt_copy(out, left, size);
            left += size;
        } else {
            __simt_copy(out, right, size);
            right += size;
        }
        out += size;
    }
    __simt_copy(first + (out - spare), left, middle - left);
    __simt_copy(first, spare, out - spare);
}

// A merge sort, as glibc's is, so that equal elements end in the same order.
__host__ void qsort(void *first, size_t count, size_t size, __compar_fn_t compare) {
    if (count < 2) return;
    char *spare = (char *)__simt_allocate(count * size);
    __simt_merge_sort((char *)first, count, size, compare, spare);
    __simt_release(spare);
}

__host__ void *bsearch(const void *key, const void *first, size_t count, size_t size, __compar_fn_t compare) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        char *element = (char *)first + middle * size;
        int order = compare(key, element);
        if (order == 0) return element;
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    return 0;
}

namespace std {
using ::bsearch;
using ::qsort;
}
