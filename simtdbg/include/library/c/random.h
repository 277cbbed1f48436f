// Random numbers, in glibc's exact sequences.

// `rand` is the recurrence r[n] = r[n - 31] + r[n - 3]. The last 32 terms are stored twice in a row, so that
// both operands lie at fixed offsets from `next`.
unsigned __simt_rand_terms[64];
int __simt_rand_next = -1;

__host__ unsigned __simt_rand_step(int i) {
    unsigned term = (__simt_rand_terms + 1)[i] + (__simt_rand_terms + 29)[i];
    __simt_rand_terms[i] = term;
    (__simt_rand_terms + 32)[i] = term;
    __simt_rand_next = (i + 1) & 31;
    return term;
}

__host__ __noinline__ void srand(unsigned seed) {
    long term = seed ? (int)seed : 1;
    for (int n = 0; n < 34; n++) {
        unsigned stored = n < 31 ? (unsigned)term : __simt_rand_terms[n - 31];
        __simt_rand_terms[n & 31] = stored;
        __simt_rand_terms[(n & 31) + 32] = stored;
        term = 16807 * (term % 127773) - 2836 * (term / 127773);
        if (term < 0) term += 2147483647;
    }
    for (int n = 34; n < 344; n++) __simt_rand_step(n & 31);
}

__host__ int rand() {
    int i = __simt_rand_next;
    if (i < 0) {
        srand(1);
        i = __simt_rand_next;
    }
    return __simt_rand_step(i) >> 1;
}

__host__ long random() { return rand(); }
__host__ void srandom(unsigned seed) { srand(seed); }

__host__ int rand_r(unsigned *seed) {
    unsigned first = *seed * 1103515245 + 12345;
    unsigned second = first * 1103515245 + 12345;
    unsigned third = second * 1103515245 + 12345;
    *seed = third;
    return (first >> 16 & 2047) << 20 | (second >> 16 & 1023) << 10 | (third >> 16 & 1023);
}

unsigned long __simt_rand48_state;

__host__ unsigned long __simt_rand48() {
    return __simt_rand48_state = (__simt_rand48_state * 0x5deece66dUL + 11) & 0xffffffffffffUL;
}

__host__ void srand48(long seed) { __simt_rand48_state = (unsigned long)(unsigned)seed << 16 | 0x330e; }
__host__ double drand48() { return (long)__simt_rand48() * (1.0 / 281474976710656.0); }
__host__ long lrand48() { return __simt_rand48() >> 17; }
__host__ long mrand48() { return (int)(__simt_rand48() >> 16); }

namespace std {
using ::rand;
using ::srand;
}
