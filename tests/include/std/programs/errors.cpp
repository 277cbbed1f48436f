#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

template <typename F> void attempt(F f) {
    try {
        f();
    } catch (const std::out_of_range &error) {
        printf("out of range: %s\n", error.what());
    } catch (const std::logic_error &error) {
        printf("logic: %s\n", error.what());
    } catch (const std::exception &error) {
        printf("other: %s\n", error.what());
    }
}

int main() {
    attempt([] { std::vector<int>(2).at(2); });
    attempt([] { std::string("ab").substr(3); });
    attempt([] { std::map<int, int>().at(1); });
    attempt([] { std::stoi("x"); });
    attempt([] { std::stoi("99999999999"); });
    attempt([] { throw std::overflow_error(std::string("too ") + "much"); });
}
