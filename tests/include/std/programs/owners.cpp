#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <vector>

struct Shape {
    virtual ~Shape() { printf("gone\n"); }
    virtual int area() const = 0;
};

struct Square : Shape {
    int side;
    explicit Square(int side) : side(side) {}
    int area() const override { return side * side; }
};

int twice(int x) { return 2 * x; }

int main() {
    std::vector<std::unique_ptr<Shape>> shapes;
    for (int side = 1; side < 4; side++) shapes.push_back(std::make_unique<Square>(side));
    shapes[0] = std::move(shapes[2]);
    printf("%d %d\n", shapes[0]->area(), shapes[2] == nullptr);
    auto numbers = std::make_unique<int[]>(4);
    std::unique_ptr<void, void (*)(void *)> raw(malloc(8), free);
    printf("%d %d\n", numbers[3], (bool)raw);

    std::shared_ptr<Shape> first = std::make_shared<Square>(5), second = first;
    std::weak_ptr<Shape> watcher = first;
    first.reset();
    printf("%ld ", second.use_count());
    printf("%d\n", watcher.lock()->area());
    second = nullptr;
    printf("%d\n", watcher.expired());

    Square square(3);
    std::function<int(const Square &)> area = &Square::area;
    printf("%d %d %d\n", area(square), std::bind(&Square::area, &square)(),
           std::mem_fn(&Square::side)(std::ref(square)));

    int calls = 0;
    std::function<int(int)> f = twice, g, none;
    g = [f, &calls](int x) { return calls++, f(x) + 1; };
    f = g;
    std::function<void()> discard = [&] { return f(1); };
    discard();
    printf("%d ", f(4));
    printf("%d %d\n", calls, (bool)none);
}
