// The host fills N floats with rand(), as most programs do before their first launch.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N (1 << 22)
#endif

int main() {
    float *values = (float *)malloc(N * sizeof(float));
    srand(1);
    for (int i = 0; i < N; i++) values[i] = rand() / (float)RAND_MAX;

    double sum = 0;
    for (int i = 0; i < N; i++) sum += values[i];
    int wrong = fabs(sum / N - 0.5) > 2 / sqrt((double)N);
    free(values);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
