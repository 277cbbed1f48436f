// <algorithm>, but for what orders a range, which is in sorting.h.
namespace std {

template <typename T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <typename T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
template <typename T, typename Less> constexpr const T &min(const T &a, const T &b, Less less) {
    return less(b, a) ? b : a;
}
template <typename T, typename Less> constexpr const T &max(const T &a, const T &b, Less less) {
    return less(a, b) ? b : a;
}

template <typename T> constexpr const T &clamp(const T &value, const T &low, const T &high) {
    return value < low ? low : high < value ? high : value;
}

template <typename T, typename Less>
constexpr const T &clamp(const T &value, const T &low, const T &high, Less less) {
    return less(value, low) ? low : less(high, value) ? high : value;
}
template <typename T, typename Less>
constexpr pair<const T &, const T &> minmax(const T &a, const T &b, Less less) {
    return less(b, a) ? pair<const T &, const T &>(b, a) : pair<const T &, const T &>(a, b);
}
template <typename T> constexpr pair<const T &, const T &> minmax(const T &a, const T &b) {
    return b < a ? pair<const T &, const T &>(b, a) : pair<const T &, const T &>(a, b);
}

template <typename It, typename Less = less<>>
constexpr It min_element(It first, It last, Less less = Less()) {
    It best = first;
    while (first != last && ++first != last)
        if (less(*first, *best)) best = first;
    return best;
}

template <typename It, typename Less = less<>>
constexpr It max_element(It first, It last, Less less = Less()) {
    It best = first;
    while (first != last && ++first != last)
        if (less(*best, *first)) best = first;
    return best;
}

// The first of the least, but the last of the greatest.
template <typename It, typename Less = less<>>
pair<It, It> minmax_element(It first, It last, Less less = Less()) {
    pair<It, It> best(first, first);
    if (first == last) return best;
    // Two at a time, which takes three comparisons.
    if (++first == last) return best;
    (less(*first, *best.first) ? best.first : best.second) = first;
    while (++first != last) {
        It low = first, high = first;
        bool is_last = ++first == last;
        if (!is_last) (less(*first, *low) ? low : high) = first;
        if (less(*low, *best.first)) best.first = low;
        if (!less(*high, *best.second)) best.second = high;
        if (is_last) break;
    }
    return best;
}

template <typename T, typename Less = less<>>
constexpr T min(initializer_list<T> values, Less less = Less()) {
    return *std::min_element(values.begin(), values.end(), less);
}

template <typename T, typename Less = less<>>
constexpr T max(initializer_list<T> values, Less less = Less()) {
    return *std::max_element(values.begin(), values.end(), less);
}

template <typename T, typename Less = less<>>
pair<T, T> minmax(initializer_list<T> values, Less less = Less()) {
    pair<const T *, const T *> ends = std::minmax_element(values.begin(), values.end(), less);
    return pair<T, T>(*ends.first, *ends.second);
}

// Looking.

template <typename It, typename F> F for_each(It first, It last, F f) {
    for (; first != last; ++first) f(*first);
    return f;
}

template <typename It, typename Count, typename F> It for_each_n(It first, Count count, F f) {
    for (ptrdiff_t left = count; left > 0; --left, ++first) f(*first);
    return first;
}

template <typename It, typename T> It find(It first, It last, const T &value) {
    while (first != last && !(*first == value)) ++first;
    return first;
}

template <typename It, typename Test> It find_if(It first, It last, Test test) {
    while (first != last && !test(*first)) ++first;
    return first;
}

template <typename It, typename Test> It find_if_not(It first, It last, Test test) {
    while (first != last && test(*first)) ++first;
    return first;
}

template <typename It, typename Test> bool all_of(It first, It last, Test test) {
    return std::find_if_not(first, last, test) == last;
}
template <typename It, typename Test> bool any_of(It first, It last, Test test) {
    return std::find_if(first, last, test) != last;
}
template <typename It, typename Test> bool none_of(It first, It last, Test test) {
    return std::find_if(first, last, test) == last;
}

template <typename It, typename T> ptrdiff_t count(It first, It last, const T &value) {
    ptrdiff_t total = 0;
    for (; first != last; ++first)
        if (*first == value) total++;
    return total;
}

template <typename It, typename Test> ptrdiff_t count_if(It first, It last, Test test) {
    ptrdiff_t total = 0;
    for (; first != last; ++first)
        if (test(*first)) total++;
    return total;
}

template <typename It, typename Same = equal_to<>> It adjacent_find(It first, It last, Same same = Same()) {
    if (first == last) return last;
    for (It following = first; ++following != last; first = following)
        if (same(*first, *following)) return first;
    return last;
}

template <typename A, typename B, typename Same = equal_to<>>
pair<A, B> mismatch(A a, A a_end, B b, Same same = Same()) {
    for (; a != a_end && same(*a, *b); ++a) ++b;
    return pair<A, B>(a, b);
}

template <typename A, typename B, typename Same = equal_to<>>
pair<A, B> mismatch(A a, A a_end, B b, B b_end, Same same = Same()) {
    for (; a != a_end && b != b_end && same(*a, *b); ++a) ++b;
    return pair<A, B>(a, b);
}

template <typename A, typename B, typename Same = equal_to<>>
bool equal(A a, A a_end, B b, Same same = Same()) {
    for (; a != a_end; ++a, ++b)
        if (!same(*a, *b)) return false;
    return true;
}

template <typename A, typename B, typename Same = equal_to<>>
bool equal(A a, A a_end, B b, B b_end, Same same = Same()) {
    if constexpr (__can_jump<A> && __can_jump<B>) {
        if (a_end - a != b_end - b) return false;
    }
    pair<A, B> ends = std::mismatch(a, a_end, b, b_end, same);
    return ends.first == a_end && ends.second == b_end;
}

template <typename A, typename B, typename Same = equal_to<>>
A search(A first, A last, B pattern, B pattern_end, Same same = Same()) {
    while (first != last && std::mismatch(first, last, pattern, pattern_end, same).second != pattern_end)
        ++first;
    return first;
}

template <typename A, typename B, typename Same = equal_to<>>
A find_end(A first, A last, B pattern, B pattern_end, Same same = Same()) {
    A found = last;
    if (pattern == pattern_end) return last;
    for (; (first = std::search(first, last, pattern, pattern_end, same)) != last; ++first) found = first;
    return found;
}

template <typename A, typename B, typename Same = equal_to<>>
A find_first_of(A first, A last, B wanted, B wanted_end, Same same = Same()) {
    for (; first != last; ++first)
        for (B one = wanted; one != wanted_end; ++one)
            if (same(*first, *one)) return first;
    return last;
}

template <typename It, typename Count, typename T, typename Same = equal_to<>>
It search_n(It first, It last, Count count, const T &value, Same same = Same()) {
    It start = first;
    for (ptrdiff_t wanted = count, run = 0; run < wanted;) {
        if (first == last) return last;
        bool matches = same(*first, value);
        ++first;
        if (matches) run++;
        else run = 0, start = first;
    }
    return start;
}

template <typename A, typename B, typename Less = less<>>
bool lexicographical_compare(A a, A a_end, B b, B b_end, Less less = Less()) {
    for (; a != a_end && b != b_end; ++a, ++b) {
        if (less(*a, *b)) return true;
        if (less(*b, *a)) return false;
    }
    return b != b_end;
}

// Writing.

template <typename It, typename Out> Out copy(It first, It last, Out out) {
    for (; first != last; ++first, ++out) *out = *first;
    return out;
}

template <typename It, typename Count, typename Out> Out copy_n(It first, Count count, Out out) {
    for (ptrdiff_t left = count; left > 0; ++out) {
        *out = *first;
        if (--left) ++first; // a stream must not be read once more
    }
    return out;
}

template <typename It, typename Out, typename Test> Out copy_if(It first, It last, Out out, Test test) {
    for (; first != last; ++first)
        if (test(*first)) *out = *first, ++out;
    return out;
}

template <typename It, typename Out, typename Test>
Out remove_copy_if(It first, It last, Out out, Test test) {
    return std::copy_if(first, last, out, [&](auto &&value) { return !test(value); });
}

template <typename It, typename Out, typename Same = equal_to<>>
Out unique_copy(It first, It last, Out out, Same same = Same()) {
    if (first == last) return out;
    __value_of<It> kept = *first;
    for (*out = kept; ++first != last;)
        if (!same(kept, *first)) *++out = kept = *first;
    return ++out;
}

template <typename It, typename Out> Out copy_backward(It first, It last, Out out) {
    while (first != last) *--out = *--last;
    return out;
}

template <typename It, typename Out> Out reverse_copy(It first, It last, Out out) {
    for (; first != last; ++out) *out = *--last;
    return out;
}

template <typename It, typename Out> Out move(It first, It last, Out out) {
    for (; first != last; ++first, ++out) *out = std::move(*first);
    return out;
}

template <typename It, typename Out> Out move_backward(It first, It last, Out out) {
    while (first != last) *--out = std::move(*--last);
    return out;
}

template <typename It, typename T> void fill(It first, It last, const T &value) {
    for (; first != last; ++first) *first = value;
}

template <typename Out, typename Count, typename T> Out fill_n(Out out, Count count, const T &value) {
    for (ptrdiff_t left = count; left > 0; --left, ++out) *out = value;
    return out;
}

template <typename It, typename F> void generate(It first, It last, F f) {
    for (; first != last; ++first) *first = f();
}

template <typename Out, typename Count, typename F> Out generate_n(Out out, Count count, F f) {
    for (ptrdiff_t left = count; left > 0; --left, ++out) *out = f();
    return out;
}

template <typename It, typename Out, typename F> Out transform(It first, It last, Out out, F f) {
    for (; first != last; ++first, ++out) *out = f(*first);
    return out;
}

template <typename A, typename B, typename Out, typename F> Out transform(A a, A a_end, B b, Out out, F f) {
    for (; a != a_end; ++a, ++b, ++out) *out = f(*a, *b);
    return out;
}

template <typename It, typename T> void replace(It first, It last, const T &old, const T &value) {
    for (; first != last; ++first)
        if (*first == old) *first = value;
}

template <typename It, typename Test, typename T>
void replace_if(It first, It last, Test test, const T &value) {
    for (; first != last; ++first)
        if (test(*first)) *first = value;
}

// Rearranging.

template <typename A, typename B> void iter_swap(A a, B b) { swap(*a, *b); }

template <typename A, typename B> B swap_ranges(A a, A a_end, B b) {
    for (; a != a_end; ++a, ++b) swap(*a, *b);
    return b;
}

template <typename It> void reverse(It first, It last) {
    for (; first != last && first != --last; ++first) swap(*first, *last);
}

template <typename It> It rotate(It first, It middle, It last) {
    if (first == middle) return last;
    It result = std::next(first, std::distance(middle, last));
    for (It next = middle; first != next && middle != last;) {
        swap(*first, *next);
        ++first;
        if (++next == last) next = middle;
        else if (first == middle) middle = next;
    }
    return result;
}

template <typename It, typename Test> It remove_if(It first, It last, Test test) {
    It out = first = std::find_if(first, last, test);
    if (first == last) return last;
    while (++first != last)
        if (!test(*first)) *out = std::move(*first), ++out;
    return out;
}

template <typename T> struct __equals {
    const T &value;
    template <typename U> bool operator()(const U &other) const { return other == value; }
};

template <typename It, typename T> It remove(It first, It last, const T &value) {
    return std::remove_if(first, last, __equals<T>{value});
}

template <typename It, typename Same = equal_to<>> It unique(It first, It last, Same same = Same()) {
    if (first == last) return last;
    It kept = first;
    while (++first != last)
        if (!same(*kept, *first) && ++kept != first) *kept = std::move(*first);
    return ++kept;
}

template <typename It, typename Test> It partition(It first, It last, Test test) {
    if constexpr (__is_base_of(bidirectional_iterator_tag, typename iterator_traits<It>::iterator_category)) {
        for (;; ++first) {
            while (first != last && test(*first)) ++first;
            do {
                if (first == last || first == --last) return first;
            } while (!test(*last));
            swap(*first, *last);
        }
    } else {
        for (It next = first = std::find_if_not(first, last, test); next != last && ++next != last;)
            if (test(*next)) swap(*first, *next), ++first;
        return first;
    }
}

template <typename It, typename Test> It stable_partition(It first, It last, Test test) {
    ptrdiff_t count = std::distance(first, last);
    if (count < 2) return count && test(*first) ? last : first;
    It middle = std::next(first, count / 2), failing = std::stable_partition(first, middle, test);
    return std::rotate(failing, middle, std::stable_partition(middle, last, test));
}

template <typename It, typename Test> bool is_partitioned(It first, It last, Test test) {
    first = std::find_if_not(first, last, test);
    return first == last || std::none_of(++first, last, test);
}

template <typename It, typename Test> It partition_point(It first, It last, Test test) {
    return std::lower_bound(first, last, 0, [&](auto &&value, int) { return bool(test(value)); });
}

template <typename It, typename Yes, typename No, typename Test>
pair<Yes, No> partition_copy(It first, It last, Yes yes, No no, Test test) {
    for (; first != last; ++first) {
        if (test(*first)) *yes = *first, ++yes;
        else *no = *first, ++no;
    }
    return pair<Yes, No>(yes, no);
}

template <typename A, typename B, typename Same = equal_to<>>
bool is_permutation(A a, A a_end, B b, B b_end, Same same = Same()) {
    if (std::distance(a, a_end) != std::distance(b, b_end)) return false;
    while (a != a_end && same(*a, *b)) ++a, ++b;
    for (A at = a; at != a_end; ++at) {
        auto is_alike = [&](auto &&value) { return same(*at, value); };
        if (std::count_if(a, a_end, is_alike) != std::count_if(b, b_end, is_alike)) return false;
    }
    return true;
}
template <typename A, typename B, typename Same = equal_to<>>
bool is_permutation(A a, A a_end, B b, Same same = Same()) {
    return std::is_permutation(a, a_end, b, std::next(b, std::distance(a, a_end)), same);
}

template <typename It, typename Out, typename T> Out remove_copy(It first, It last, Out out, const T &value) {
    return std::remove_copy_if(first, last, out, __equals<T>{value});
}

template <typename It, typename Out, typename Test, typename T>
Out replace_copy_if(It first, It last, Out out, Test test, const T &value) {
    for (; first != last; ++first, ++out) {
        if (test(*first)) *out = value;
        else *out = *first;
    }
    return out;
}
template <typename It, typename Out, typename T>
Out replace_copy(It first, It last, Out out, const T &old, const T &value) {
    return std::replace_copy_if(first, last, out, __equals<T>{old}, value);
}

template <typename It, typename Out> Out rotate_copy(It first, It middle, It last, Out out) {
    return std::copy(first, middle, std::copy(middle, last, out));
}

template <typename It, typename Random> void random_shuffle(It first, It last, Random &&random) {
    for (ptrdiff_t i = 1; i < last - first; i++) swap(first[i], first[random(i + 1)]);
}

template <typename It> void random_shuffle(It first, It last) {
    for (ptrdiff_t i = 1; i < last - first; i++) swap(first[i], first[rand() % (i + 1)]);
}

}
