// What the programs of this folder share. Each does random operations, and prints the state after each.
// No expression draws twice, since the order of its operands is the compiler's choice.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

unsigned long state;
int below(long bound) {
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    return (state >> 33) % bound;
}

void show(long number) { printf(" %ld", number); }
void show(const std::string &text) { printf(" '%s'", text.c_str()); }
template <typename A, typename B> void show(const std::pair<A, B> &both) {
    show(both.first), show(both.second);
}
template <typename Range> void show_all(const Range &range) {
    printf(" [");
    for (const auto &element : range) show(element);
    printf(" ]");
}
template <typename T> void show_order(const T &a, const T &b) {
    printf(" %d%d%d%d%d%d", a == b, a != b, a < b, a <= b, a > b, a >= b);
}

std::vector<int> some_numbers(int most = 6) {
    std::vector<int> numbers(below(most));
    for (int &number : numbers) number = below(40);
    return numbers;
}

// Calls `step` with the number of an operation, on a line of its own.
template <typename Step> void repeat(const char *name, int operations, Step step) {
    for (int i = 0; i < 6 * operations; i++) {
        int operation = below(operations);
        printf("%s %d:", name, operation);
        try {
            step(operation);
        } catch (const std::logic_error &) {
            printf(" threw");
        }
        printf("\n");
    }
}

void run();
int main(int, char **argv) { state = atoi(argv[1]), run(); }
