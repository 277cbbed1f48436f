#include <chrono>
#include <cstdio>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

long sum(int from, int to) {
    if (to - from < 300) return (long)(from + to - 1) * (to - from) / 2;
    std::future<long> left = std::async(std::launch::async, sum, from, (from + to) / 2);
    return sum((from + to) / 2, to) + left.get();
}

template <typename F> void show_error(F f) {
    try {
        f();
    } catch (const std::exception &error) {
        puts(error.what());
    }
}

int main() {
    printf("%ld\n", sum(0, 2000));

    int calls = 0;
    auto later = std::async(std::launch::deferred, [&]() -> int & { return ++calls; });
    printf("%d %d ", calls, later.wait_for(std::chrono::seconds(0)) == std::future_status::deferred);
    later.get() += 10;
    printf("%d %d\n", calls, later.valid());
    std::async([&] { calls++; }).wait();

    std::promise<void> go;
    std::shared_future<void> started = go.get_future().share();
    std::vector<std::future<std::string>> words;
    for (int i = 0; i < 3; i++)
        words.push_back(std::async(std::launch::async, [&calls, started, i] {
            started.get();
            return std::to_string(calls + i);
        }));
    printf("%d ", words[0].wait_for(std::chrono::milliseconds(2)) == std::future_status::timeout);
    calls = 40;
    go.set_value();
    for (auto &word : words) printf("%s ", word.get().c_str());

    std::packaged_task<std::unique_ptr<int>(int, int)> task([](int a, int b) { return std::make_unique<int>(a * b); });
    auto product = task.get_future();
    std::thread(std::move(task), 6, 7).detach();
    printf("%d\n", *product.get());

    show_error([] { std::async(std::launch::async, []() -> int { throw std::out_of_range("thrown"); }).get(); });
    std::future<int> broken = std::promise<int>().get_future();
    show_error([&] { broken.get(); });
    show_error([&] { go.set_value(); });
    show_error([] {
        std::promise<int> promise;
        std::future<int> value = promise.get_future();
        std::thread([](std::promise<int> own) {
            try {
                throw std::logic_error("passed on");
            } catch (...) {
                own.set_exception(std::current_exception());
            }
        }, std::move(promise)).detach();
        value.get();
    });
}
