#include <bitset>
#include <deque>
#include <list>
#include <queue>
#include <stack>
#include <type_traits>

#include "random.h"

template <typename C> void sequence(const char *name) {
    constexpr bool is_list = std::is_same_v<C, std::list<int>>;
    constexpr bool has_front = is_list || std::is_same_v<C, std::deque<int>>;
    C c, other;
    repeat(name, 19, [&](int operation) {
        typename C::value_type value = std::is_same_v<C, std::vector<bool>> ? below(2) : below(9);
        size_t count = below(4), index = below(c.size() + 1);
        auto at = std::next(c.begin(), index), last = std::next(at, below(c.size() - index + 1));
        auto place = [&](auto it) { show(std::distance(c.begin(), it)); };
        std::vector<int> more = some_numbers();
        switch (operation) {
        case 0: c.push_back(value), show(c.emplace_back(!value)); break;
        case 1: if (!c.empty()) show(c.front()), show(c.back()), c.pop_back(); break;
        case 2: place(c.insert(at, value)); break;
        case 3: place(c.insert(at, count, value)); break;
        case 4: place(c.insert(at, more.begin(), more.end())); break;
        case 5: place(c.insert(at, {value, 1})); break;
        case 6: place(c.emplace(at, value)); break;
        case 7: if (at != c.end()) place(c.erase(at)); break;
        case 8: place(c.erase(at, last)); break;
        case 9: count ? c.resize(index + count) : c.resize(index + 3, value); break;
        case 10: count ? c.assign(count, value) : c.assign(more.begin(), more.end()); break;
        case 11: count ? c.swap(other) : swap(c, other); break;
        case 12: other = c; break;
        case 13: show_order(c, other), show_all(C(c.crbegin(), c.crend())); break;
        case 14: for (auto &&element : c) element = !element; break;
        case 15: std::reverse(at, last); break;
        case 16:
            if constexpr (has_front) count || c.empty() ? c.push_front(value) : c.pop_front();
            else show(c.at(index));
            break;
        case 17:
            if constexpr (is_list) other.splice(other.begin(), c, at, last), c.remove(value), c.unique();
            else std::sort(at, last);
            break;
        case 18:
            if constexpr (is_list) c.sort(), other.sort(), c.merge(other), c.reverse();
            else if (at != c.end()) c[index] = c[0];
        }
        show_all(c);
        if constexpr (std::is_same_v<C, std::vector<int>>) show(c.capacity());
    });
}

void adaptors() {
    std::stack<int> stack;
    std::queue<int> queue;
    std::priority_queue<std::pair<int, int>> heap;
    repeat("adaptors", 3, [&](int operation) {
        int value = below(9);
        if (operation) stack.push(value), queue.emplace(value), heap.emplace(value / 2, value);
        else if (!stack.empty()) stack.pop(), queue.pop(), heap.pop();
        if (!stack.empty()) show(stack.top()), show(queue.front()), show(queue.back()), show(heap.top());
    });
}

void bits() {
    std::bitset<70> a, b(0x123456789abcdef);
    repeat("bitset", 8, [&](int operation) {
        size_t i = below(74), j = below(70);
        auto bit = a[j];
        switch (operation) {
        case 0: a.set(i).flip(j); break;
        case 1: bit = !b[j], b[j].flip(); break;
        case 2: a = (a << i) | (b >> j); break;
        case 3: a ^= ~b, b &= a.flip(); break;
        case 4: show(a.test(i)), a.reset(i); break;
        case 5: b = std::bitset<70>(a.to_string(), i, j); break;
        case 6: show((a >> 10).to_ullong()); break;
        case 7: show(a.count()), show(a.any()), show(a.all()), show(a == b);
        }
        show(a.to_string('.', '#'));
    });
}

void run() {
    sequence<std::vector<int>>("vector");
    sequence<std::vector<bool>>("vector<bool>");
    sequence<std::deque<int>>("deque");
    sequence<std::list<int>>("list");
    adaptors();
    bits();
}
