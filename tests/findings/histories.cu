// Acts out a history read from standard input. FINE adds the operations that need exact race histories.
#include <stdio.h>

enum { READ, WRITE, ATOMIC, BARRIER, SYNC_WARP, FENCE, FENCE_BLOCK, COUNT, POLL_COUNT, SIGNAL, POLL_SIGNAL };
enum { LAUNCH, COPY_OUT, FILL, SYNCHRONIZE };
struct Step { int action, block, thread, offset, size; unsigned value; };

__global__ void act(const Step *steps, int count, char *data, unsigned *flags, long long *seen) {
  for (int i = 0; i < count; i++) {
    Step s = steps[i];
    if (s.block != blockIdx.x) continue;
    char *at = data + s.offset;
    if (s.action == BARRIER) {
      __syncthreads();
    } else if (s.action == SYNC_WARP) {
#ifdef FINE
      if (threadIdx.x / 32 == s.thread / 32 && s.value >> threadIdx.x % 32 & 1) __syncwarp(s.value);
#else
      if (threadIdx.x / 32 == s.thread / 32) __syncwarp();
#endif
    } else if (threadIdx.x == s.thread) {
      long long bytes = s.value * 0x0101010101010101ull;
      switch (s.action * 16 + s.size) {
        case READ * 16 + 1: seen[i] = *at; break;
        case READ * 16 + 2: seen[i] = *(short *)at; break;
        case READ * 16 + 4: seen[i] = *(int *)at; break;
        case READ * 16 + 8: seen[i] = *(long long *)at; break;
        case WRITE * 16 + 1: *at = bytes; break;
        case WRITE * 16 + 2: *(short *)at = bytes; break;
        case WRITE * 16 + 4: *(int *)at = bytes; break;
        case WRITE * 16 + 8: *(long long *)at = bytes; break;
        case ATOMIC * 16 + 4: atomicAdd((int *)at, 0); break;
        case ATOMIC * 16 + 8: atomicAdd((unsigned long long *)at, 0); break;
#ifdef FINE
        case FENCE * 16: __threadfence(); break;
        case FENCE_BLOCK * 16: __threadfence_block(); break;
        case COUNT * 16: seen[i] = atomicAdd(flags, 1); break;
        case POLL_COUNT * 16: seen[i] = __nv_atomic_load_n(flags, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE); break;
        case SIGNAL * 16: *(volatile unsigned *)(flags + 1) = 1; break;
        case POLL_SIGNAL * 16: if (*(volatile unsigned *)(flags + 1)) seen[i] = 1; break;
#endif
      }
    }
  }
}

#define MOST 128
__device__ char data[16] __attribute__((aligned(8))), copies[MOST][8];
__device__ unsigned flags[MOST][2];
__device__ long long seen[MOST];
__device__ Step steps[MOST];

template <typename T, typename Symbol> T *address_of(Symbol &symbol) {
  void *address;
  cudaGetSymbolAddress(&address, symbol);
  return (T *)address;
}

int main() {
  Step all[MOST];
  int count, kind, stream, after, first, size, value;
  scanf("%d", &count);
  for (Step *s = all; s < all + count; s++)
    scanf("%d %d %d %d %d %u", &s->action, &s->block, &s->thread, &s->offset, &s->size, &s->value);
  cudaMemcpyToSymbol(steps, all, count * sizeof(Step));
  cudaDeviceSynchronize();

  cudaStream_t streams[2];
  cudaEvent_t done[MOST];
  cudaStreamCreate(&streams[0]);
  cudaStreamCreate(&streams[1]);
  char *bytes = address_of<char>(data);
  for (int n = 0; scanf("%d %d %d %d %d %d", &kind, &stream, &after, &first, &size, &value) == 6; n++) {
    cudaStream_t in = streams[stream];
    if (after >= 0) cudaStreamWaitEvent(in, done[after], 0);
    if (kind == LAUNCH)
      act<<<2, 64, 0, in>>>(address_of<Step>(steps) + first, size, bytes, address_of<unsigned>(flags) + 2 * n,
                            address_of<long long>(seen) + first);
    if (kind == COPY_OUT)
      cudaMemcpyAsync(address_of<char>(copies) + 8 * n, bytes + first, size, cudaMemcpyDeviceToDevice, in);
    if (kind == FILL) cudaMemsetAsync(bytes + first, value, size, in);
    cudaEventCreate(&done[n]);
    cudaEventRecord(done[n], in);
    if (kind == SYNCHRONIZE) cudaStreamSynchronize(in);
  }
  cudaDeviceSynchronize();
  long long values[MOST];
  cudaMemcpyFromSymbol(values, seen, sizeof values);
  for (int i = 0; i < count; i++) printf("%lld\n", values[i]);
}
