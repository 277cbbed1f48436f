// The corners of printf in device code.
#include <stdio.h>
__global__ void corners(const char *null) {
    int results[6];
    results[0] = printf("plain\n");
    results[1] = printf("%d %s %f\n", 1, "two", 3.0);
    results[2] = printf("100%%\n");
    results[3] = printf("[%*d]\n", 5, 42);
    results[4] = printf(null);
    results[5] = printf("%d\n", 1, 2, 3);
    for (int i = 0; i < 6; i++) printf("%d ", results[i]);
    printf("\n[%s] [%p] [%c] [%5.2s]\n", null, null, 65, "abc");
    printf("[%f] [%f] [%e] [%g]\n", INFINITY, -INFINITY, 1e-320, 1e100);
    printf("[%hd] [%lu] [%llx] [%lf]\n", (short)-2, 1UL << 40, -1LL, 0.5);
    printf("[%y] [%d]\n", 7);
}
int main() {
    corners<<<1, 1>>>(NULL);
    cudaDeviceSynchronize();
}
