// Parts of the library that few programs use.
#include <cmath>
#include <complex>
#include <deque>
#include <iostream>
#include <mutex>
#include <sstream>
#include <string_view>
#include <type_traits>
#include <vector>

double half_of(int x) { return x / 2.0; }

int main() {
    std::istringstream prefixed("010 0x1f 9 0");
    prefixed.unsetf(std::ios::dec);
    for (int value; prefixed >> value;) std::cout << value << ' ';

    std::complex<double> z(1, 2);
    std::cout << std::pow(z, 3) << std::pow(z, -2) << std::pow(z, 0.5) << std::sin(z) << std::cos(z) << '\n';
    std::cout << (std::fpclassify(1) == FP_NORMAL) << std::islessequal(1.0, 1.0) << '\n';

    std::vector<int> values(3);
    std::deque<int> queue(3);
    auto at = queue.end();
    at -= 3;
    std::cout << (values.rbegin() <= values.rend()) << (values.rbegin() > values.rend()) << (at >= queue.begin());

    std::string text;
    text = std::string_view("abcdef").substr(2, 3);
    std::mutex mutex;
    std::scoped_lock held(mutex);
    std::cout << text << sizeof(std::result_of_t<decltype(&half_of)(int)>) << '\n';
}
