// Built with -std=c++20.
#include <array>
#include <bit>
#include <cstdio>
#include <new>
#include <numbers>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

int total(std::span<const int> values) {
    int sum = 0;
    for (int value : values) sum += value;
    return sum;
}

template <typename F> void attempt(F f) {
    try {
        f();
    } catch (const std::exception &error) {
        puts(error.what());
    }
}

struct Options {
    int width = 4, height;
    const char *name = "plain";
};

int main() {
    int plain[] = {1, 2, 3, 4};
    std::vector<int> vector{5, 6, 7};
    std::array<int, 2> array{8, 9};
    std::span whole(plain);
    std::span part(vector.begin() + 1, 2);
    whole.last(1)[0] = 10;
    printf("%d %d %d %d\n", total(whole), total(part), total(array), total({plain, plain + 2}));
    printf("%zu %zu %d\n", whole.subspan<1>().extent, std::as_bytes(part).size(),
           *whole.subspan(1, 2).rbegin());

    for (unsigned step = 1; unsigned x : {0u, 1u, 96u, 0x7fff0001u}) {
        printf("%d %d %d %d ", std::popcount(x), std::countl_zero(x), std::countr_one(x),
               (int)std::bit_width(x));
        printf("%x %x %x %x\n", std::bit_ceil(x), std::bit_floor(x), std::rotl(x, step),
               std::rotr((unsigned char)x, 9));
        step += 11;
    }
    printf("%x %.17g %.9g\n", std::bit_cast<unsigned>(1.5f), std::numbers::pi, std::numbers::ln2_v<float>);

    Options options{.height = 3};
    printf("%d %d %s\n", options.width, options.height, options.name);

    volatile long negative = -1, huge = 1l << 50;
    attempt([&] { delete[] new int[negative]; });
    attempt([&] { delete[] new char[huge]; });
    attempt([&] { std::vector<int> v(negative); });
    attempt([&] { vector.reserve(negative); });
    attempt([&] { std::string s(negative, 'x'); });
    attempt([&] { std::string s((const char *)(negative + 1)); });
}
