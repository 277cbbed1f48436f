#include <atomic>
#include <bitset>
#include <functional>
#include <iostream>
#include <mutex>
#include <thread>
#include <vector>

std::mutex guard;
std::atomic<int> finished(0);

void mark(std::bitset<70> &seen, int index) {
    std::lock_guard<std::mutex> lock(guard);
    seen.set(index * 20);
    finished++;
}

int main() {
    std::bitset<70> seen(6);
    std::vector<std::thread> workers;
    for (int i = 0; i < 4; i++) workers.emplace_back(mark, std::ref(seen), i);
    for (std::thread &worker : workers) worker.join();
    int expected = 3;
    std::cout << finished.compare_exchange_strong(expected, 9) << expected << (finished += 2) << '\n';
    std::cout << (seen << 3 | ~seen >> 68) << ' ' << seen.count() << ' ' << seen.to_ulong() << '\n';
}
