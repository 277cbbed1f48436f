#include <array>
#include <cstdio>
#include <string>
#include <vector>

template <typename Container> void show(const Container &values) {
    for (const auto &value : values) printf("%g ", (double)value);
    printf("(%zu)\n", values.size());
}

int alive;
struct Counted {
    int id;
    Counted(int id = -1) : id(id) { alive++; }
    Counted(const Counted &other) : id(other.id) { alive++; }
    ~Counted() { alive--; }
    operator double() const { return id; }
};

int main() {
    std::vector<int> zeros(3), fives(7, 5), listed{7, 5};
    show(zeros), show(fives), show(listed);
    for (int i = 0; i < 9; i++) listed.push_back(listed[0] + i), listed.push_back(listed.back());
    printf("%zu\n", listed.capacity());
    listed.erase(listed.begin() + 2, listed.end() - 3);
    listed.insert(listed.begin() + 1, fives.begin(), fives.begin() + 2);
    listed.insert(listed.end(), 2, 0);
    listed.insert(--listed.end(), {1, 2});
    show(listed);
    std::vector<float> converted(listed.rbegin(), listed.rend());
    converted.resize(13, 0.5f);
    show(converted);
    fives.assign(2, 9);
    fives.swap(zeros);
    printf("%d %d %d\n", fives < zeros, fives == std::vector<int>(3), zeros.at(1));

    std::vector<std::vector<double>> grid(2, std::vector<double>(3, 1.5));
    grid[1][2] = 4;
    grid.emplace_back(2);
    for (auto &row : grid) show(row);
    std::vector<bool> flags(3);
    flags[1] = true;
    show(flags);
    {
        std::vector<Counted> objects(2);
        objects.emplace_back(3);
        objects.insert(objects.begin(), Counted(8));
        objects.erase(objects.begin() + 1);
        std::vector<Counted> copy = objects;
        copy.pop_back();
        objects = copy;
        show(objects);
        printf("%d alive\n", alive);
    }
    printf("%d alive\n", alive);
    std::vector<std::string> words = {"a", "b"};
    words.push_back(words[0]);
    printf("%s\n", (words.front() + words[1] + words.back()).c_str());

    std::array<int, 4> fixed = {1, 2, 3}, other{};
    other.fill(6);
    fixed.back() = other.at(2);
    show(fixed);
}
