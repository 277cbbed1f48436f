// The driver API itself is not supported; most programs that include this use only the runtime.
#define CUDA_VERSION CUDART_VERSION
