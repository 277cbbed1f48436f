#include <functional>
#include <iterator>
#include <numeric>

#include "random.h"

// They ignore the last digit, which shows where equal elements went.
bool less(int a, int b) { return a / 10 < b / 10; }
bool same(int a, int b) { return a / 10 == b / 10; }
bool is_odd(int a) { return a % 2; }

#define ALL v.begin(), v.end()
#define OTHER w.begin(), w.end()

void run() {
    using namespace std;
    repeat("algorithm", 36, [](int operation) {
        vector<int> v = some_numbers(operation < 6 ? 50 : 12), w = some_numbers(4), made;
        int value = below(40), count = below(4);
        auto middle = v.begin() + below(v.size() + 1);
        auto out = back_inserter(made);
        auto place = [&](vector<int>::iterator at) { show(at - v.begin()); };
        auto cut = [&](vector<int>::iterator at) { v.erase(at, v.end()); };
        if (operation >= 30) stable_sort(ALL, ::less), stable_sort(OTHER, ::less);
        switch (operation) {
        case 0: sort(ALL, ::less); break;
        case 1: stable_sort(ALL, ::less); break;
        case 2: partial_sort(v.begin(), middle, v.end(), ::less); break;
        case 3: nth_element(v.begin(), middle, v.end(), ::less); break;
        case 4: make_heap(ALL, ::less), show_all(v), sort_heap(ALL, ::less); break;
        case 5: partial_sort_copy(ALL, OTHER, ::less), show_all(w); break;
        case 6: place(is_heap_until(ALL, ::less)), place(is_sorted_until(ALL, ::less)); break;
        case 7: place(partition(ALL, is_odd)), place(partition_point(ALL, is_odd)); break;
        case 8: show(is_partitioned(ALL, is_odd)), place(stable_partition(ALL, is_odd)); break;
        case 9: partition_copy(ALL, out, back_inserter(w), is_odd), show_all(w); break;
        case 10:
            rotate_copy(v.begin(), middle, v.end(), out), place(rotate(v.begin(), middle, v.end()));
            break;
        case 11: unique_copy(ALL, out, same), cut(unique(ALL, same)); break;
        case 12: remove_copy(ALL, out, value), cut(remove_if(ALL, is_odd)); break;
        case 13: replace_copy_if(ALL, out, is_odd, 0), replace(ALL, value, 1); break;
        case 14: place(search(ALL, OTHER, same)), place(find_end(ALL, OTHER, same)); break;
        case 15: place(search_n(ALL, count, value, same)), place(find_first_of(ALL, OTHER)); break;
        case 16: place(adjacent_find(ALL, same)), place(mismatch(ALL, OTHER, same).first); break;
        case 17: place(min_element(ALL, ::less)), place(max_element(ALL, ::less)); break;
        case 18: place(minmax_element(ALL, ::less).first), place(minmax_element(ALL, ::less).second); break;
        case 19: show(next_permutation(ALL, ::less)), show(prev_permutation(OTHER)), show_all(w); break;
        case 20: show(is_permutation(v.begin(), middle, OTHER, same)), show(equal(ALL, OTHER, same)); break;
        case 21: show(lexicographical_compare(ALL, OTHER, ::less)), show(count_if(ALL, is_odd)); break;
        case 22:
            show(all_of(OTHER, is_odd)), show(any_of(OTHER, is_odd)), place(find_if_not(ALL, is_odd));
            break;
        case 23: reverse_copy(ALL, out), copy_backward(v.begin(), middle, v.end()); break;
        case 24: copy_n(v.rbegin(), middle - v.begin(), out), fill_n(middle, v.end() - middle, value); break;
        case 25: partial_sum(ALL, out), adjacent_difference(ALL, v.begin()); break;
        case 26:
            exclusive_scan(ALL, out, value), transform_inclusive_scan(ALL, out, plus<>(), negate<>());
            break;
        case 27:
            show(reduce(ALL)), show(inner_product(ALL, v.rbegin(), 1)), show(accumulate(ALL, 0, minus<>()));
            break;
        case 28: show(gcd(value, -count)), show(lcm(value, count)), show(clamp(value, 10, 29, ::less)); break;
        case 29:
            sort(v.begin(), middle, ::less), sort(middle, v.end(), ::less);
            inplace_merge(v.begin(), middle, v.end(), ::less);
            break;
        case 30: place(lower_bound(ALL, value, ::less)), place(equal_range(ALL, value, ::less).second); break;
        case 31: merge(ALL, OTHER, out, ::less), show(includes(ALL, OTHER, ::less)); break;
        case 32: set_union(ALL, OTHER, out, ::less); break;
        case 33: set_intersection(ALL, OTHER, out, ::less); break;
        case 34: set_difference(ALL, OTHER, out, ::less); break;
        case 35: set_symmetric_difference(ALL, OTHER, out, ::less);
        }
        show_all(v), show_all(made);
    });
}
