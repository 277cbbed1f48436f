// The product of two N x N matrices on the host, as a reference for a kernel would compute it.
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N 256
#endif

void multiply(const float *a, const float *b, float *c, int n) {
    for (int row = 0; row < n; row++) {
        for (int col = 0; col < n; col++) {
            float sum = 0.0f;
            for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
            c[row * n + col] = sum;
        }
    }
}

int main() {
    size_t bytes = N * N * sizeof(float);
    float *a = (float *)malloc(bytes), *b = (float *)malloc(bytes), *c = (float *)malloc(bytes);
    for (int i = 0; i < N * N; i++) {
        a[i] = i % 7;
        b[i] = i % 5;
    }

    multiply(a, b, c, N);

    // One element of each row. The sums are small integers, so they are exact.
    int wrong = 0;
    for (int row = 0; row < N; row++) {
        int col = row * 37 % N, expected = 0;
        for (int k = 0; k < N; k++) expected += (row * N + k) % 7 * ((k * N + col) % 5);
        if (c[row * N + col] != expected) wrong++;
    }
    free(a);
    free(b);
    free(c);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
