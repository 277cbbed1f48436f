#include <thrust/device_vector.h>
#include <thrust/tabulate.h>
#include "liberties.cuh"
struct Square {
    int offset;
    __device__ int operator()(int i) const {
        int shifted = i + offset;
        return shifted * shifted;
    }
};

int main() {
    thrust::device_vector<int> squares(4), few(3);
    thrust::tabulate(squares.begin(), squares.end(), Square{2});
    printf("%d\n", (int)squares[3]);
    thrust::tabulate(few.begin(), few.begin() + 4, Square{0});
    // In place over several tiles, first with nothing to remove. Thrust's own liberties are no findings.
    thrust::device_vector<int> many(2000);
    for (int offset : {0, -1}) {
        thrust::tabulate(many.begin(), many.end(), Square{offset});
        if (offset) many[1] = 1;
        printf("%d\n", (int)(thrust::unique(many.begin(), many.end()) - many.begin()));
    }
    sort_and_compact(many, nullptr);
    sort_and_compact(many, few.data().get());
}
