// What must stay with an object: a container's comparison, an iterator's element, and a flushed line.
#include <bitset>
#include <fstream>
#include <iostream>
#include <list>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

struct Order {
    bool falling = false;
    bool operator()(int a, int b) const { return falling ? b < a : a < b; }
};

struct Salted {
    size_t salt = 0;
    size_t operator()(int key) const { return key + salt; }
};

struct Point {
    float x, y;
};

template <typename Range> void show(const Range &values) {
    for (int value : values) std::cout << value << ' ';
    std::cout << '\n';
}

void comparisons() {
    std::set<int, Order> falling(Order{true}), assigned, swapped;
    falling.insert({1, 5, 3});
    assigned = falling;
    assigned.insert(4);
    show(assigned);
    swapped.swap(falling);
    swapped.insert(2);
    falling.insert({9, 8});
    show(swapped);
    show(falling);

    std::unordered_set<int, Salted> salted(0, Salted{5}), plain;
    salted.insert({1, 2, 3});
    plain = salted;
    std::cout << plain.count(1) << plain.count(3) << plain.count(6) << '\n';
}

void iterators() {
    std::list<int> values = {1, 1, 2, 2, 2, 3};
    auto first = values.begin(), last = std::prev(values.end()), end = values.end();
    values.unique();
    values.reverse();
    show(values);
    std::cout << *first << *last << (last == values.begin());
    values.clear();
    std::cout << (end == values.end()) << '\n';
}

void flushing() {
    std::ofstream out("log.txt");
    std::ifstream in("log.txt");
    std::string word;
    out << "one" << ' ' << "two" << std::endl;
    out << "three" << ' ' << std::flush;
    while (in >> word) std::cout << word << '\n';
}

int main() {
    comparisons();
    iterators();
    flushing();
    std::vector<Point> points(3);
    points.resize(5);
    std::cout << points[2].y + points[4].x << ' ' << ~std::bitset<5>(6) << ' ' << std::bitset<3>().set() << '\n';
}
