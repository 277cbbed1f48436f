#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <memory>
#include <mutex>
#include <queue>
#include <set>
#include <shared_mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>
using namespace std::chrono_literals;

template <typename F> void together(int count, F f) {
    std::vector<std::thread> threads;
    for (int i = 0; i < count; i++) threads.emplace_back(f, i);
    for (std::thread &thread : threads) thread.join();
}

class Pool {
    std::vector<std::thread> workers;
    std::queue<std::function<void()>> tasks;
    std::mutex mutex;
    std::condition_variable changed;
    bool stopping = false;

    void work() {
        for (;;) {
            std::unique_lock<std::mutex> lock(mutex);
            changed.wait(lock, [this] { return stopping || !tasks.empty(); });
            if (tasks.empty()) return;
            std::function<void()> task = std::move(tasks.front());
            tasks.pop();
            lock.unlock();
            task();
        }
    }

  public:
    explicit Pool(int size) {
        while (size--) workers.emplace_back(&Pool::work, this);
    }

    void add(std::function<void()> task) {
        std::lock_guard<std::mutex> lock(mutex);
        tasks.push(task);
        changed.notify_one();
    }

    ~Pool() {
        {
            std::scoped_lock lock(mutex);
            stopping = true;
        }
        changed.notify_all();
        for (auto &worker : workers) worker.join();
    }
};

void counting() {
    long locked = 0, spun = 0;
    std::mutex mutex;
    std::atomic_flag busy = ATOMIC_FLAG_INIT;
    std::atomic<long> atomic{0};
    std::atomic<float> largest{0};
    together(4, [&](int id) {
        for (int i = 0; i < 3000; i++) {
            {
                std::lock_guard lock(mutex);
                for (int j = 0; j < 5; j++) locked++;
            }
            while (busy.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
            spun++;
            busy.clear(std::memory_order_release);
            atomic.fetch_add(2, std::memory_order_relaxed);
        }
        for (float old = largest; old < id && !largest.compare_exchange_weak(old, id);) {
        }
    });
    printf("%ld %ld %ld %g\n", locked, spun, atomic.load(), largest.load());
}

void kinds_of_mutex() {
    std::mutex a, b;
    std::recursive_mutex again;
    std::shared_mutex table;
    std::once_flag once;
    int swaps = 0, nested = 0, version = 0, firsts = 0;
    std::atomic<int> reads(0);
    together(4, [&](int id) {
        std::call_once(once, [&] { firsts++; });
        for (int i = 0; i < 400; i++) {
            std::scoped_lock both(id % 2 ? a : b, id % 2 ? b : a);
            swaps += firsts;
        }
        std::lock_guard<std::recursive_mutex> outer(again), inner(again);
        nested++;
    });
    together(4, [&](int id) {
        for (int i = 0; i < 400; i++) {
            if (id == 0) {
                std::unique_lock lock(table);
                version += 2;
            } else {
                std::shared_lock lock(table);
                reads += version % 2 == 0;
            }
        }
    });
    printf("%d %d %d %d %d\n", swaps, nested, version, reads.load(), firsts);
}

void timing() {
    std::timed_mutex held;
    std::mutex mutex;
    std::condition_variable never;
    std::string order;
    auto began = std::chrono::steady_clock::now();
    held.lock();
    together(3, [&](int id) {
        std::this_thread::sleep_for(100ms * (3 - id));
        bool got = held.try_lock_for(1ms);
        std::unique_lock<std::mutex> lock(mutex);
        order += std::to_string(id) + (got ? "+" : "-");
        order += never.wait_for(lock, 1ms, [] { return false; }) ? "y " : "n ";
    });
    held.unlock();
    auto spent = std::chrono::steady_clock::now() - began;
    printf("%s%d\n", order.c_str(), spent >= 300ms && spent < 550ms);
}

void library_state() {
    auto shared = std::make_shared<std::string>("shared");
    std::atomic<int> caught(0), errors(0);
    std::atomic<long> sum(0);
    std::mutex mutex;
    std::set<std::thread::id> ids = {std::this_thread::get_id()};
    together(3, [&, shared](int id) {
        errno = id;
        for (int i = 0; i < 500; i++) {
            std::shared_ptr<std::string> copy = shared;
            sum += rand() % 100;
            try {
                throw std::runtime_error(std::to_string(id));
            } catch (const std::exception &error) {
                std::this_thread::yield();
                caught += error.what() == std::to_string(id);
            }
        }
        errors += errno == id;
        std::cout << "x";
        std::lock_guard<std::mutex> lock(mutex);
        ids.insert(std::this_thread::get_id());
    });
    printf(" %ld %d %d %ld %d\n", shared.use_count(), caught.load(), errors.load(), sum.load(), ids.size() > 1);
}

int main() {
    counting();
    kinds_of_mutex();
    timing();
    library_state();
    std::vector<int> squares(50);
    {
        Pool pool(3);
        for (int i = 0; i < 50; i++) pool.add([&squares, i] { squares[i] = i * i; });
    }
    std::thread moved([](std::unique_ptr<int> p, int &out) { out += *p; }, std::make_unique<int>(7), std::ref(squares[49]));
    moved.join();
    try {
        moved.join();
    } catch (const std::system_error &error) {
        printf("%d %s\n", squares[49], error.what());
    }
}
