// glibc's random sequences.
#include <stdio.h>
#include <stdlib.h>

int main() {
    printf("%d\n", rand());
    unsigned seeds[] = {0, 1, 42, 2147483647, 2147483648u, 4294967295u};
    for (int i = 0; i < 6; i++) {
        unsigned hash = 0, seed = seeds[i];
        srand(seed);
        for (int n = 0; n < 9000; n++) hash = hash * 31 + rand();
        printf("%u %ld", hash, random());
        printf(" %d", rand_r(&seed));
        srand48(seed);
        printf(" %.17g", drand48());
        printf(" %ld", lrand48());
        printf(" %ld\n", mrand48());
    }
}
