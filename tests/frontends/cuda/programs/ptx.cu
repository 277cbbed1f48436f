// Inline PTX: arithmetic, predicates, memory, asynchronous copies and tensor cores.
#include <cstdint>
#include <cstdio>
#include <cuda_fp16.h>

__global__ void scalar(unsigned *out, float *real) {
    __shared__ unsigned cells[32];
    unsigned lane, mask, x = 0x89abcdef + threadIdx.x, n = 0, r, low, high;
    unsigned *mine = out + 20 * threadIdx.x;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(mask));
    mine[n++] = lane + mask;
    asm("bfe.u32 %0, %1, %2, 7;" : "=r"(r) : "r"(x), "r"(lane)); mine[n++] = r;
    asm("bfe.s32 %0, %1, %2, 7;" : "=r"(r) : "r"(x), "r"(lane + 4)); mine[n++] = r;
    asm("bfi.b32 %0, %1, %2, %3, 5;" : "=r"(r) : "r"(lane), "r"(x), "r"(lane)); mine[n++] = r;
    asm("mad.hi.u32 %0, %1, %1, 3;" : "=r"(r) : "r"(x)); mine[n++] = r;
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(r) : "r"(x), "r"(mask), "r"(0x0f0f0f0f), "n"(0xe8)); mine[n++] = r;
    asm("prmt.b32 %0, %1, %2, 0x9b40;" : "=r"(r) : "r"(x), "r"(mask)); mine[n++] = r;
    r = 7;
    asm("{\n .reg .pred p;\n setp.gt.s32 p, %1, 9;\n @p add.u32 %0, %0, %1;\n @!p shl.b32 %0, %0, 2;\n}" : "+r"(r) : "r"(lane));
    mine[n++] = r;
    uint64_t wide;
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(wide) : "r"(x), "r"(lane));
    asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(wide));
    mine[n++] = low ^ high;
    asm volatile("shfl.sync.bfly.b32 %0, %1, 5, 31, 0xffffffff;" : "=r"(r) : "r"(x)); mine[n++] = r;
    asm("cvt.rni.s32.f32 %0, %1;" : "=r"(r) : "f"(lane * -0.5f)); mine[n++] = r;
    unsigned short half_bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half_bits) : "f"(lane / 7.0f)); mine[n++] = half_bits;
    unsigned address = (unsigned)__cvta_generic_to_shared(cells);
    asm volatile("st.shared.u32 [%0], %1;" ::"r"(address + 4 * lane), "r"(x) : "memory");
    asm volatile("bar.sync 0;" ::: "memory");
    asm volatile("ld.shared.v2.u32 {%0, %1}, [%2+8];" : "=r"(low), "=r"(high) : "r"(address + 8 * (lane % 8)));
    mine[n++] = low + 3 * high;
    asm volatile("red.global.add.f32 [%0], %1;" ::"l"(real), "f"(lane * 0.25f) : "memory");
}

__global__ void tensor(const half *a, const half *b, float *c, unsigned *packed) {
    extern __shared__ __align__(16) half tile_a[];
    __shared__ __align__(16) half tile_b[16][8];
    int lane = threadIdx.x;
    unsigned to = __cvta_generic_to_shared(tile_a + 8 * lane), ra[4], rb[2], rh[2] = {0, 0};
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], %2;\n" ::"r"(to), "l"(a + 8 * lane), "n"(16));
    if (lane < 16) {
        to = __cvta_generic_to_shared(tile_b[lane]);
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(b + 8 * lane), "r"(lane == 3 ? 6 : 16));
    }
    asm volatile("cp.async.commit_group;\n cp.async.wait_group 0;" ::);
    __syncthreads();
    to = __cvta_generic_to_shared(tile_a + lane % 16 * 16 + lane / 16 * 8);
    asm volatile("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(ra[0]), "=r"(ra[1]), "=r"(ra[2]), "=r"(ra[3]) : "r"(to));
    to = __cvta_generic_to_shared(tile_b[lane % 16]);
    asm volatile("ldmatrix.sync.aligned.x2.trans.m8n8.shared.b16 {%0, %1}, [%2];" : "=r"(rb[0]), "=r"(rb[1]) : "r"(to));
    float d[4] = {1, 2, 3, 4};
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(ra[0]), "r"(ra[1]), "r"(ra[2]), "r"(ra[3]), "r"(rb[0]), "r"(rb[1]));
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
        : "+r"(rh[0]), "+r"(rh[1]) : "r"(ra[0]), "r"(ra[1]), "r"(ra[2]), "r"(ra[3]), "r"(rb[0]), "r"(rb[1]));
    for (int i = 0; i < 4; i++) c[(lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2] = d[i] - (i + 1);
    packed[lane] = rh[0] * 3 + rh[1];
}

int main() {
    unsigned *out;
    float *real;
    half *a, *b;
    cudaMallocManaged(&out, 32 * 20 * sizeof *out);
    cudaMallocManaged(&real, 128 * sizeof *real);
    cudaMallocManaged(&a, 256 * sizeof *a);
    cudaMallocManaged(&b, 128 * sizeof *b);
    *real = 0;
    scalar<<<1, 32>>>(out, real);
    cudaDeviceSynchronize();
    for (int n = 0; n < 13; n++) {
        unsigned hash = 0;
        for (int lane = 0; lane < 32; lane++) hash = hash * 31 + out[20 * lane + n];
        printf("%2d %08x %08x\n", n, out[20 * 11 + n], hash);
    }
    printf("%g\n", *real);

    for (int i = 0; i < 256; i++) a[i] = __float2half(i * 7 % 11 - 5);
    for (int i = 0; i < 128; i++) b[i] = __float2half(i * 5 % 13 - 6);
    tensor<<<1, 32, 256 * sizeof *a>>>(a, b, real, out);
    cudaDeviceSynchronize();
    int wrong = 0;
    for (int i = 0; i < 128; i++) {
        float sum = 0;
        for (int k = 0; k < 16; k++)
            if (k != 3 || i % 8 < 3) sum += __half2float(a[i / 8 * 16 + k]) * __half2float(b[k * 8 + i % 8]);
        wrong += sum != real[i];
    }
    printf("%d wrong, %08x %08x\n", wrong, out[0], out[29]);
    cudaFree(out), cudaFree(real), cudaFree(a), cudaFree(b);
}
