#include <cstdio>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

std::tuple<int, double, std::string> three() { return {1, 2.5, "three"}; }
std::optional<int> half_of(int x) { return x % 2 ? std::nullopt : std::optional<int>(x / 2); }

int main() {
    auto [i, d, s] = three();
    printf("%d %g %s\n", i, d, s.c_str());
    std::tie(i, std::ignore, s) = std::make_tuple(7, 0, "seven");
    std::tuple<int, char> a(1, 'b'), b;
    b = a;
    std::get<1>(b)++;
    printf("%d %s %d %d %g\n", i, s.c_str(), a < b, a == b, std::get<1>(three()));
    printf("%d\n", std::apply([](int x, char c) { return x + c; }, b));
    std::pair<int, std::string> p{2, "x"}, q = std::make_pair(2, "y");
    std::swap(p, q);
    std::tie(i, s) = p;
    printf("%d %s %d\n", p > q, s.c_str(), std::get<0>(q));
    std::optional<std::string> name;
    name = "set";
    printf("%d %d %s\n", half_of(3).value_or(-1), *half_of(8), name->c_str());
}
