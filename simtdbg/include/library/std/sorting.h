// The part of <algorithm> that orders ranges and uses ordered ones.
//
// The standard leaves open where `sort`, `nth_element` and the heaps put equal elements. They use the same
// methods as libstdc++, so that a program prints what it prints there.
namespace std {

template <typename It, typename Less = less<>> It is_sorted_until(It first, It last, Less less = Less()) {
    if (first == last) return last;
    for (It before = first; ++first != last; before = first)
        if (less(*first, *before)) break;
    return first;
}

template <typename It, typename Less = less<>> bool is_sorted(It first, It last, Less less = Less()) {
    return std::is_sorted_until(first, last, less) == last;
}

// Heaps.

template <typename It, typename T, typename Less>
void __sift_up(It heap, ptrdiff_t hole, ptrdiff_t top, T &value, Less &less) {
    for (; hole > top && less(heap[(hole - 1) / 2], value); hole = (hole - 1) / 2)
        heap[hole] = std::move(heap[(hole - 1) / 2]);
    heap[hole] = std::move(value);
}

// Sinks the hole to a leaf, then lets `value` rise from there.
template <typename It, typename T, typename Less>
void __fill_hole(It heap, ptrdiff_t top, ptrdiff_t count, T value, Less &less) {
    ptrdiff_t hole = top;
    for (ptrdiff_t child; (child = 2 * hole + 1) < count; hole = child) {
        if (child + 1 < count && !less(heap[child + 1], heap[child])) child++;
        heap[hole] = std::move(heap[child]);
    }
    __sift_up(heap, hole, top, value, less);
}

template <typename It, typename Less> void __exchange_top(It heap, ptrdiff_t count, It outside, Less &less) {
    __value_of<It> value = std::move(*outside);
    *outside = std::move(*heap);
    __fill_hole(heap, 0, count, std::move(value), less);
}

template <typename It, typename Less = less<>> void push_heap(It first, It last, Less less = Less()) {
    __value_of<It> value = std::move(last[-1]);
    __sift_up(first, last - first - 1, 0, value, less);
}

template <typename It, typename Less = less<>> void pop_heap(It first, It last, Less less = Less()) {
    if (last - first > 1) __exchange_top(first, last - first - 1, last - 1, less);
}

template <typename It, typename Less = less<>> void make_heap(It first, It last, Less less = Less()) {
    for (ptrdiff_t parent = (last - first) / 2; parent--;)
        __fill_hole<It, __value_of<It>>(first, parent, last - first, std::move(first[parent]), less);
}

template <typename It, typename Less = less<>> void sort_heap(It first, It last, Less less = Less()) {
    for (; last - first > 1; --last) std::pop_heap(first, last, less);
}

template <typename It, typename Less = less<>>
void partial_sort(It first, It middle, It last, Less less = Less()) {
    std::make_heap(first, middle, less);
    for (It at = middle; at != last; ++at)
        if (less(*at, *first)) __exchange_top(first, middle - first, at, less);
    std::sort_heap(first, middle, less);
}

template <typename It, typename Out, typename Less = less<>>
Out partial_sort_copy(It first, It last, Out out, Out out_end, Less less = Less()) {
    Out filled = out;
    if (out == out_end) return out;
    for (; first != last && filled != out_end; ++first, ++filled) *filled = *first;
    std::make_heap(out, filled, less);
    for (; first != last; ++first)
        if (less(*first, *out)) __fill_hole(out, 0, filled - out, __value_of<It>(*first), less);
    return std::sort_heap(out, filled, less), filled;
}

template <typename It, typename Less = less<>> It is_heap_until(It first, It last, Less less = Less()) {
    for (ptrdiff_t child = 1; child < last - first; child++)
        if (less(first[(child - 1) / 2], first[child])) return first + child;
    return last;
}
template <typename It, typename Less = less<>> bool is_heap(It first, It last, Less less = Less()) {
    return std::is_heap_until(first, last, less) == last;
}

// Sorting.

template <typename It, typename Less> void __insertion_sort(It first, ptrdiff_t count, Less &less) {
    for (ptrdiff_t i = 1; i < count; i++) {
        __value_of<It> value = std::move(first[i]);
        ptrdiff_t hole = i;
        for (; hole && less(value, first[hole - 1]); hole--) first[hole] = std::move(first[hole - 1]);
        first[hole] = std::move(value);
    }
}

// Splits around the median of three, which it leaves in front. Gives the size of the lower part.
template <typename It, typename Less> ptrdiff_t __split(It first, ptrdiff_t count, Less &less) {
    ptrdiff_t low = 1, middle = count / 2, high = count - 1, median;
    if (less(first[low], first[middle]))
        median = less(first[middle], first[high]) ? middle : less(first[low], first[high]) ? high : low;
    else median = less(first[low], first[high]) ? low : less(first[middle], first[high]) ? high : middle;
    swap(first[0], first[median]);
    for (;; low++, high--) {
        while (less(first[low], first[0])) low++;
        while (less(first[0], first[high])) high--;
        if (low >= high) return low;
        swap(first[low], first[high]);
    }
}

// Quicksort may split this often before a heap takes over.
int __split_limit(ptrdiff_t count) { return 2 * (63 - __builtin_clzl(count | 1)); }

template <typename It, typename Less> void __quicksort(It first, ptrdiff_t count, int splits, Less &less) {
    while (count > 16) {
        if (!splits--) return std::partial_sort(first, first + count, first + count, less);
        ptrdiff_t lower = __split(first, count, less);
        __quicksort(first + lower, count - lower, splits, less);
        count = lower;
    }
    __insertion_sort(first, count, less);
}

template <typename It, typename Less = less<>> void sort(It first, It last, Less less = Less()) {
    __quicksort(first, last - first, __split_limit(last - first), less);
}

template <typename It, typename Less = less<>>
void nth_element(It first, It nth, It last, Less less = Less()) {
    if (nth == last) return;
    for (int splits = __split_limit(last - first); last - first > 3; splits--) {
        if (!splits) return std::partial_sort(first, nth + 1, last, less);
        It cut = first + __split(first, last - first, less);
        if (nth < cut) last = cut;
        else first = cut;
    }
    __insertion_sort(first, last - first, less);
}

template <typename It, typename T, typename Less>
void __merge_sort(It first, ptrdiff_t count, T *spare, Less &less) {
    if (count <= 8) return __insertion_sort(first, count, less);
    ptrdiff_t half = count / 2;
    __merge_sort(first, half, spare, less);
    __merge_sort(first + half, count - half, spare, less);
    for (ptrdiff_t i = 0; i < half; i++) new (spare + i) T(std::move(first[i]));
    for (ptrdiff_t a = 0, b = half, out = 0; a < half; out++) {
        if (b < count && less(first[b], spare[a])) first[out] = std::move(first[b++]);
        else first[out] = std::move(spare[a]), spare[a++].~T();
    }
}

template <typename It, typename Less = less<>> void stable_sort(It first, It last, Less less = Less()) {
    __value_of<It> *spare = __allocate<__value_of<It>>((last - first) / 2 + 1);
    __merge_sort(first, last - first, spare, less);
    ::operator delete(spare);
}

template <typename It, typename Less = less<>> bool next_permutation(It first, It last, Less less = Less()) {
    It pivot = last, greater = last;
    if (first == last) return false;
    for (It following = --pivot;; following = pivot) {
        if (pivot == first) return std::reverse(first, last), false;
        if (less(*--pivot, *following)) break;
    }
    while (!less(*pivot, *--greater)) {
    }
    swap(*pivot, *greater);
    return std::reverse(++pivot, last), true;
}

template <typename It, typename Less = less<>> bool prev_permutation(It first, It last, Less less = Less()) {
    return std::next_permutation(first, last, [&](const auto &a, const auto &b) { return less(b, a); });
}

// Ordered ranges.

#define BISECT(name, goes_before)                                      \
    template <typename It, typename T, typename Less = less<>>         \
    It name(It first, It last, const T &value, Less less = Less()) {   \
        for (ptrdiff_t count = std::distance(first, last); count;) {   \
            It middle = std::next(first, count / 2);                   \
            if (goes_before) first = ++middle, count -= count / 2 + 1; \
            else count /= 2;                                           \
        }                                                              \
        return first;                                                  \
    }

BISECT(lower_bound, less(*middle, value))
BISECT(upper_bound, !less(value, *middle))

template <typename It, typename T, typename Less = less<>>
bool binary_search(It first, It last, const T &value, Less less = Less()) {
    first = std::lower_bound(first, last, value, less);
    return first != last && !less(value, *first);
}

template <typename It, typename T, typename Less = less<>>
pair<It, It> equal_range(It first, It last, const T &value, Less less = Less()) {
    return pair<It, It>(std::lower_bound(first, last, value, less),
                        std::upper_bound(first, last, value, less));
}

template <typename A, typename B, typename Out, typename Less = less<>>
Out merge(A a, A a_end, B b, B b_end, Out out, Less less = Less()) {
    for (; a != a_end && b != b_end; ++out) {
        if (less(*b, *a)) *out = *b, ++b;
        else *out = *a, ++a;
    }
    return std::copy(b, b_end, std::copy(a, a_end, out));
}

template <typename It, typename Less = less<>>
void inplace_merge(It first, It middle, It last, Less less = Less()) {
    vector<__value_of<It>> lower(std::make_move_iterator(first), std::make_move_iterator(middle));
    for (auto at = lower.begin(); at != lower.end(); ++first) {
        if (middle != last && less(*middle, *at)) *first = std::move(*middle), ++middle;
        else *first = std::move(*at), ++at;
    }
}

template <typename A, typename B, typename Less = less<>>
bool includes(A a, A a_end, B b, B b_end, Less less = Less()) {
    for (; a != a_end && b != b_end && !less(*b, *a); ++a)
        if (!less(*a, *b)) ++b;
    return b == b_end;
}

// Each keeps some of: what only `a` has, what both have, and what only `b` has.
#define SET_OPERATION(name, only_a, both, only_b)                           \
    template <typename A, typename B, typename Out, typename Less = less<>> \
    Out name(A a, A a_end, B b, B b_end, Out out, Less less = Less()) {     \
        while (a != a_end && b != b_end) {                                  \
            bool in_a = !less(*b, *a), in_b = !less(*a, *b);                \
            if (in_a && (in_b ? both : only_a)) *out = *a, ++out;           \
            if (!in_a && only_b) *out = *b, ++out;                          \
            if (in_a) ++a;                                                  \
            if (in_b) ++b;                                                  \
        }                                                                   \
        if (only_a) out = std::copy(a, a_end, out);                         \
        return only_b ? std::copy(b, b_end, out) : out;                     \
    }

SET_OPERATION(set_union, true, true, true)
SET_OPERATION(set_intersection, false, true, false)
SET_OPERATION(set_difference, true, false, false)
SET_OPERATION(set_symmetric_difference, true, false, true)

}
