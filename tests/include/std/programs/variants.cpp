#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

struct Loud {
    int id;
    Loud(int id) : id(id) {}
    Loud(const Loud &other) : id(other.id) { printf("copy%d ", id); }
    Loud(Loud &&other) noexcept : id(other.id) { printf("move%d ", id); }
    Loud &operator=(const Loud &other) { return printf("assign%d ", id = other.id), *this; }
    ~Loud() { printf("end%d ", id); }
};

template <class... Fs> struct overloaded : Fs... { using Fs::operator()...; };
template <class... Fs> overloaded(Fs...) -> overloaded<Fs...>;

void variants() {
    using Value = std::variant<std::monostate, bool, long, float, std::string>;
    std::vector<Value> values = {{}, true, 3, 2.5f, "text"};
    for (const Value &value : values) {
        printf("%zu:", value.index());
        std::visit(overloaded{[](std::monostate) {}, [](const std::string &s) { printf("%s ", s.c_str()); },
                              [](auto x) { printf("%g ", (double)x); }},
                   value);
    }
    std::variant<int, double> a = 2, b = 0.5;
    printf("%g %d%d%d %d%d %zu %zu\n", std::visit([](auto x, auto y) -> double { return x * y; }, a, b), a < b, a == b,
           std::holds_alternative<int>(a), !std::get_if<int>(&b), *std::get_if<0>(&a), sizeof a, sizeof(Value));
    try { std::get<double>(a); } catch (const std::bad_variant_access &error) { puts(error.what()); }
    std::variant<int, Loud> held = Loud(1), other = held;
    held = other, other = 2, other = held;
    held.emplace<Loud>(3);
    std::variant<int, std::unique_ptr<int>> owner = std::make_unique<int>(4);
    printf("%d\n", *std::get<1>(std::move(owner)));
}

void optionals() {
    std::optional<int> three = 3, none;
    std::optional<double> wider = three;
    std::optional<std::string> text = "a";
    std::optional<Loud> loud(std::in_place, 5), copy = loud;
    copy = loud, loud = std::nullopt, text = "bc";
    printf("%d%d%d%d%d %g %zu ", three == 3, three < 4, none < three, 3 != three, none == std::nullopt, *wider, text->size());
    three = {}, text = {};
    printf("%d%d%d\n", !three, !text, std::is_trivially_copyable_v<std::optional<int>>);
}

int main() {
    variants();
    optionals();
    Loud a(6), b(7);
    std::tuple<Loud, Loud> pair(a, b);
    auto made = std::make_tuple(a, Loud(8));
}
