#include <atomic>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

struct Noisy {
    std::string name;
    int uses = 0;
    Noisy(const char *name) : name(name) {}
    ~Noisy() { printf("~%s %d\n", name.c_str(), uses); }
};

const char *greeting = "hello";
thread_local int table[3] = {1, 2, 3};
thread_local const char **greeted = &greeting;
std::atomic<int> next_id(1), builds(0);

struct Identity {
    static thread_local int id;
};

thread_local int Identity::id = next_id++;

int use() {
    thread_local Noisy local("local");
    static __thread int calls;
    return local.uses += ++calls;
}

// Threads that come while the first is still building it must wait.
const std::vector<int> &shared_table() {
    static std::vector<int> made = [] {
        builds++;
        std::vector<int> numbers;
        for (int i = 0; i < 30000; i++) numbers.push_back(i);
        return numbers;
    }();
    return made;
}

int main() {
    table[1] = 20;
    int *mains = &table[1];
    printf("%d %d\n", Identity::id, use());
    for (int i = 0; i < 2; i++)
        std::thread([=] {
            table[2] += *mains;
            use();
            printf("%d %d %d %s %d %d\n", Identity::id, table[1], table[2], *greeted, mains == &table[1], use());
        }).join();
    std::atomic<int> sum(0);
    std::vector<std::thread> threads;
    for (int i = 0; i < 3; i++) threads.emplace_back([&] { sum += shared_table().back(); });
    for (std::thread &thread : threads) thread.join();
    printf("%d %d %d\n", table[2], builds.load(), sum.load());
}
