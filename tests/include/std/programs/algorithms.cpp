#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <numeric>
#include <vector>
using namespace std;

void show(const vector<int> &values) {
    unsigned digest = 0;
    for (int value : values) digest = digest * 31 + value;
    printf("%zu values, digest %u\n", values.size(), digest);
}

// Many values tie, so the digest shows where each method leaves equal ones.
bool by_tens(int a, int b) { return a / 10 < b / 10; }

int main() {
    for (int count : {1, 2, 15, 17, 300}) {
        vector<int> values(count), v;
        generate(values.begin(), values.end(), [] { return rand() % 200; });
        v = values, sort(v.begin(), v.end(), by_tens), show(v);
        v = values, stable_sort(v.begin(), v.end(), by_tens), show(v);
        v = values, nth_element(v.begin(), v.begin() + count / 2, v.end(), by_tens), show(v);
        v = values, partial_sort(v.begin(), v.begin() + count / 2 + 1, v.end(), by_tens), show(v);
        v = values, make_heap(v.begin(), v.end(), by_tens), pop_heap(v.begin(), v.end(), by_tens), show(v);
        v = values, partition(v.begin(), v.end(), [](int x) { return x % 3 == 0; }), show(v);
        v = values, rotate(v.begin(), v.begin() + count / 3, v.end()), show(v);
        v = values, next_permutation(v.begin(), v.end()), show(v);
        v = values, v.erase(unique(v.begin(), v.end(), [](int a, int b) { return a % 2 == b % 2; }), v.end()),
        show(v);
        v = values, partial_sum(v.begin(), v.end(), v.begin()), show(v);
        v = values, exclusive_scan(v.begin(), v.end(), v.begin(), 1), show(v);
        v = values, adjacent_difference(v.begin(), v.end(), v.begin()), show(v);
        auto ends = minmax_element(values.begin(), values.end(), by_tens);
        printf("%td %td\n", ends.first - values.begin(), ends.second - values.begin());
    }

    int a[] = {1, 2, 2, 4, 7}, b[] = {2, 3, 4, 4};
    vector<int> out;
    set_union(begin(a), end(a), begin(b), end(b), back_inserter(out));
    set_intersection(a, a + 5, b, b + 4, back_inserter(out));
    set_difference(a, a + 5, b, b + 4, back_inserter(out));
    merge(a, a + 5, b, b + 4, back_inserter(out));
    transform(a, a + 4, b, back_inserter(out), multiplies<int>());
    copy_if(a, a + 5, inserter(out, out.begin()), [](int x) { return x > 2; });
    show(out);
    sort(out.rbegin(), out.rend());
    show(out);
    printf("%td %td %d\n", lower_bound(a, a + 5, 2) - a, upper_bound(a, a + 5, 2) - a,
           binary_search(a, a + 5, 3));
    printf("%d %d %d %d\n", equal(a + 1, a + 2, b), is_sorted(b, b + 4), (int)count(b, b + 4, 4),
           *find(a, a + 5, 7));
    printf("%d %d %d %g\n", max({3, 9, 4}), clamp(12, 0, 10), gcd(12, -18) + lcm(4, 6), std::min(0.5, 0.25));
    float terms[11];
    for (int i = 0; i < 11; i++) terms[i] = 1.0f / (i + 3);
    printf("%a %a %a\n", accumulate(terms, terms + 11, 0.0f), reduce(terms, terms + 11),
           inner_product(a, a + 5, terms, 0.0));
}
