// Random numbers, in glibc's exact sequences.

// `rand` is the recurrence r[n] = r[n - 31] + r[n - 3]. Programs call it for each element of huge arrays, so
// the terms lie in a row, with no index to wrap, and the last 31 move to the front after each batch.
#define LAG 31
#define BATCH 4096

unsigned __simt_rand_terms[LAG + BATCH];
int __simt_rand_used = BATCH;
bool __simt_rand_is_seeded;

__host__ unsigned __simt_rand_step(int i) {
    __simt_rand_used = i + 1;
    return (__simt_rand_terms + LAG)[i] = __simt_rand_terms[i] + (__simt_rand_terms + LAG - 3)[i];
}

__host__ void srand(unsigned seed) {
    long term = seed ? (int)seed : 1;
    for (int n = 0; n < LAG; n++) {
        __simt_rand_terms[(n + LAG - 3) % LAG] = term;
        term = 16807 * (term % 127773) - 2836 * (term / 127773);
        if (term < 0) term += 2147483647;
    }
    for (int i = 0; i < 10 * LAG; i++) __simt_rand_step(i);
    __simt_rand_is_seeded = true;
}

// Gives how many terms of the new batch are used.
__host__ int __simt_rand_next_batch() {
    if (!__simt_rand_is_seeded) return srand(1), __simt_rand_used;
    memcpy(__simt_rand_terms, __simt_rand_terms + BATCH, LAG * sizeof(unsigned));
    return 0;
}

__host__ int rand() {
    int i = __simt_rand_used;
    if (i == BATCH) i = __simt_rand_next_batch();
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
