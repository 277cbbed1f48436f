// Programs that print from constructors see how containers copy, move and destroy.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <list>
#include <map>
#include <utility>
#include <vector>

struct Loud {
    int id;
    Loud(int id = 0) : id(id) { printf("new "); }
    Loud(const Loud &other) : id(other.id) { printf("copy "); }
    Loud(Loud &&other) noexcept : id(other.id) { printf("move "); }
    Loud &operator=(const Loud &other) { return id = other.id, printf("assign "), *this; }
    Loud &operator=(Loud &&other) noexcept { return id = other.id, printf("take "), *this; }
    ~Loud() { printf("end "); }
};

struct Risky {
    Loud inner;
    Risky() {}
    Risky(const Risky &) = default;
    Risky(Risky &&other) : inner(std::move(other.inner)) {}
};

struct Careless {
    int id;
    bool operator<(const Careless &other) { return id < other.id; }
};

#define STEP(...) \
    __VA_ARGS__;  \
    printf("\n")

int main() {
    STEP(Loud one(1));
    std::vector<Loud> v;
    STEP(v.push_back(Loud(2)));
    STEP(v.emplace_back(3));
    STEP(v.push_back(one));
    STEP(v.erase(v.begin()));
    STEP(std::vector<Loud> w(1, one));
    STEP(w = v);
    STEP(v.resize(3));
    STEP(v = w);
    STEP(auto both = std::make_pair(one, 1));
    std::map<int, Loud> m;
    STEP(m[1], m.try_emplace(2, 5), m.emplace(3, 6));
    STEP(std::list<Loud> l(1); l.push_back(one));
    STEP(std::deque<Loud> d(1); d.push_front(one); d.pop_back());
    STEP(std::vector<Risky> r(2); r.emplace_back());
    Careless values[] = {{2}, {1}};
    std::sort(values, values + 2);
    printf("%d\n", values[0].id);
}
