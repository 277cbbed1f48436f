#include <algorithm>
#include <array>
#include <chrono>
#include <complex>
#include <deque>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <sstream>
#include <string_view>
#include <tuple>
#include <vector>
using namespace std;

template <typename T> struct Noisy {
    typedef T value_type;
    T *allocate(size_t count) { return cout << '+' << count, (T *)malloc(count * sizeof(T)); }
    void deallocate(T *block, size_t count) { cout << '-' << count, free(block); }
};

int main() {
    vector<int, Noisy<int>>(3).push_back(1);
    string_view text = "hello world";
    cout << ' ' << text.substr(6) << text.find('o', 5) << (text == "x") << string(text.substr(0, 2)) << '\n';
    complex<double> z(3, -4);
    cout << z * z << z / complex<double>(1, 2) << abs(z) << sqrt(z) << conj(z) + 1.0 << exp(z / 2.0) << '\n';
    cout << (2s + 500ms).count() << ' ' << chrono::round<chrono::seconds>(2500ms).count() << '\n';
    cout << bind(minus<int>(), placeholders::_2, 10)(0, 3) << (ostringstream() << setw(3) << 5).str() << '\n';

    int a = 1, b = 2, c, d;
    tie(c, d) = tie(b, a);
    auto joined = tuple_cat(make_tuple(c), make_tuple(2.5, 'x'));
    cout << get<0>(joined) << get<char>(joined) << d << array{1.5f, 2.0f}[0] << minmax({4, 2, 9}).second
         << '\n';

    deque<int> values{5, 2, 8, 1, 7, 7};
    stable_partition(values.begin(), values.end(), [](int x) { return x % 2; });
    prev_permutation(values.begin(), values.end());
    values.erase(values.insert(values.begin() + 1, 6) + 1);
    vector<int> kept;
    unique_copy(values.rbegin(), values.rend(), back_inserter(kept));
    for (int value : kept) cout << value;
    cout << ' ' << transform_reduce(kept.begin(), kept.end(), kept.begin(), 0.5) << '\n';

    ifstream file;
    file.exceptions(ios::failbit);
    try {
        file.open("missing.txt");
    } catch (const ios::failure &error) {
        cout << error.what() << '\n';
    }
}
