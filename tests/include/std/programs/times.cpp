#include <chrono>
#include <cstdio>
#include <thread>
using namespace std::chrono;

int main() {
    auto start = high_resolution_clock::now();
    steady_clock::time_point steady = steady_clock::now();
    std::this_thread::sleep_for(milliseconds(3));
    auto stop = high_resolution_clock::now();
    duration<double, std::milli> elapsed = stop - start;
    printf("%d %d %d\n", elapsed.count() >= 3, duration_cast<microseconds>(stop - start).count() >= 3000,
           stop > start);
    printf("%d\n", duration<float>(steady_clock::now() - steady).count() > 0.002f);
    auto sum = seconds(2) + milliseconds(500);
    printf("%ld %ld %g\n", sum.count(), duration_cast<seconds>(sum).count(),
           duration<double, std::ratio<60>>(sum).count());
    sum += seconds(1);
    printf("%ld %g %ld %d\n", (sum / 7).count(), (0.5 * sum).count(), sum / milliseconds(100),
           minutes(1) == seconds(60));
    printf("%ld\n", (start + hours(1) - start).count());
}
