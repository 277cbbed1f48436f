#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>

template <typename Engine, typename Distribution> void draw(Engine &engine, Distribution distribution) {
    double sum = 0;
    for (int i = 0; i < 101; i++) sum += distribution(engine);
    printf(" %.17g", sum);
}

template <typename Engine> void study() {
    Engine engine;
    engine.discard(700);
    printf("%lu", (unsigned long)engine());
    std::seed_seq seeds{1, 2, 3};
    engine.seed(seeds);
    printf(" %lu", (unsigned long)engine());
    engine.seed(42);
    draw(engine, std::uniform_int_distribution<>(-3, 9));
    draw(engine, std::uniform_int_distribution<int>(0, 1500000000));
    draw(engine, std::uniform_int_distribution<unsigned>());
    draw(engine, std::uniform_int_distribution<long>(-5, 1L << 45));
    draw(engine, std::uniform_real_distribution<float>(-1, 1));
    draw(engine, std::uniform_real_distribution<double>(2, 5));
    draw(engine, std::normal_distribution<float>(1, 2));
    draw(engine, std::normal_distribution<>());
    draw(engine, std::lognormal_distribution<>(0, 0.5));
    draw(engine, std::exponential_distribution<float>(3));
    draw(engine, std::bernoulli_distribution(0.3));
    draw(engine, std::gamma_distribution<>(2, 3));
    draw(engine, std::gamma_distribution<float>(0.5));
    draw(engine, std::poisson_distribution<>(3.5));
    draw(engine, std::binomial_distribution<>(10, 0.7));
    draw(engine, std::geometric_distribution<>(0.2));
    draw(engine, std::discrete_distribution<>({1, 5, 2}));
    for (int count : {8, 9}) {
        int deck[9];
        std::iota(deck, deck + count, 0);
        std::shuffle(deck, deck + count, engine);
        for (int i = 0; i < count; i++) printf(" %d", deck[i]);
    }
    printf("\n");
}

int main() {
    study<std::mt19937>();
    study<std::mt19937_64>();
    study<std::default_random_engine>();
}
