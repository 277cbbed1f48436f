#include <algorithm>
#include <cstdio>
#include <deque>
#include <list>
#include <queue>
#include <stack>

int main() {
    std::queue<int> line;
    std::stack<int> pile;
    std::priority_queue<int, std::vector<int>, std::greater<int>> heap;
    for (int i = 0; i < 60; i++) line.push(i), pile.push(i), heap.push(i * 7 % 61);
    for (int i = 0; i < 50; i++) line.pop(), pile.pop(), heap.pop();
    printf("%d %d %d %d %zu\n", line.front(), line.back(), pile.top(), heap.top(), line.size());

    std::deque<int> ends{5};
    int &kept = ends.front();
    for (int i = 0; i < 6; i++) ends.push_front(i), ends.push_back(-i);
    printf("%d %d:", kept, ends[2]);
    std::sort(ends.begin(), ends.end());
    std::list<int> chain(ends.begin(), ends.end());
    chain.remove(0);
    chain.sort([](int a, int b) { return a * a < b * b; });
    chain.insert(++chain.begin(), 99);
    chain.pop_back();
    for (int value : chain) printf(" %d", value);
    printf("\n");
}
