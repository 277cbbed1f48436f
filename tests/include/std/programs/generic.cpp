// Templates that look into the library's types, or specialise its functions.
#include <cstdio>
#include <functional>
#include <memory>
#include <ostream>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

template <typename T> struct is_text : std::false_type {};
template <typename C, typename T, typename A> struct is_text<std::basic_string<C, T, A>> : std::true_type {};

struct Mine {
    int value;
    int twice() const { return 2 * value; }
};
template <> void std::swap(Mine &a, Mine &) noexcept { a.value = -1; }
template <> struct std::hash<Mine> {
    size_t operator()(Mine mine) const { return mine.value; }
};
template <typename C, typename T>
std::basic_ostream<C, T> &operator<<(std::basic_ostream<C, T> &out, Mine mine) {
    return out << mine.value << '!';
}

struct Shared : std::enable_shared_from_this<Shared> {};

int main() {
    Mine a{1}, b{2};
    std::swap(a, b);
    std::ostringstream out;
    out << a;
    printf("%d %d %s %zu\n", is_text<std::string>::value, is_text<Mine>::value, out.str().c_str(),
           std::hash<Mine>()(b));
    printf("%d %d ", std::is_default_constructible_v<std::hash<Shared>>,
           std::is_invocable_r_v<long, decltype(&Mine::twice), Mine *>);
    printf("%d %d\n", std::is_nothrow_copy_constructible_v<std::string>,
           std::is_nothrow_move_constructible_v<std::pair<std::string, int>>);
    int x = 0;
    std::make_pair(std::ref(x), 1).first = 5;
    auto owner = std::make_shared<Shared>();
    printf("%d %ld %d\n", x, owner->shared_from_this().use_count(),
           std::get<2>(std::tuple_cat(std::pair(1, 2), std::tie(x))));
}
