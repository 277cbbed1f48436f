#include <map>
#include <set>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>

#include "random.h"

template <typename C, bool is_ordered, bool has_subscript = false> void keyed(const char *name) {
    C c, other;
    int serial = 0; // tells equal keys apart
    auto element = [&](int key) -> typename C::value_type {
        if constexpr (std::is_same_v<typename C::value_type, int>) return key;
        else return {key, serial++};
    };
    repeat(name, 14, [&](int operation) {
        int key = below(40), count = below(60);
        auto at = std::next(c.begin(), below(c.size() + 1));
        std::vector<typename C::value_type> more;
        for (int one : some_numbers(12)) more.push_back(element(one));
        switch (operation) {
        case 0: c.insert(element(key)), c.emplace(element(count)); break;
        case 1: show(*c.insert(at, element(key))); break;
        case 2: show(*c.emplace_hint(c.find(key), element(key))); break;
        case 3: c.insert(more.begin(), more.end()); break;
        case 4: show(c.count(key)), show(c.erase(key)); break;
        case 5: if (at != c.end()) show(std::distance(c.erase(at), c.end())); break;
        case 6: show(std::distance(c.equal_range(key).first, c.equal_range(key).second)); break;
        case 7: other = c, show_all(other); break;
        case 8: c.swap(other); break;
        case 9: other = C(more.begin(), more.end()), show_all(other); break;
        case 10: if (count < 20) c.clear(); break;
        case 11:
            if constexpr (is_ordered)
                show_order(c, other), show(std::distance(c.begin(), c.upper_bound(key)));
            else show(c == other), count % 2 ? c.reserve(count) : c.rehash(count);
            break;
        case 12:
            if constexpr (is_ordered) c.merge(other), show_all(other);
            else c.max_load_factor(0.5f + count % 3), show(c.bucket_size(c.bucket(key)));
            break;
        case 13:
            if constexpr (has_subscript) {
                c[key]++, show(c.try_emplace(count, 7).second), show(c.insert_or_assign(key + 1, 8).second);
                show(c.at(count / 2));
            }
        }
        show_all(c);
        if constexpr (!is_ordered) show(c.bucket_count());
    });
}

void run() {
    keyed<std::set<int>, true>("set");
    keyed<std::multiset<int>, true>("multiset");
    keyed<std::map<int, int>, true, true>("map");
    keyed<std::multimap<int, int>, true>("multimap");
    keyed<std::unordered_set<int>, false>("unordered_set");
    keyed<std::unordered_multiset<int>, false>("unordered_multiset");
    keyed<std::unordered_map<int, int>, false, true>("unordered_map");
    keyed<std::unordered_multimap<int, int>, false>("unordered_multimap");
}
