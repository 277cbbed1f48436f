// Calls that race inside Thrust and CUB when they span several tiles. With `seen`, the functors race too.
#include <thrust/remove.h>
#include <thrust/sort.h>
#include <thrust/unique.h>
struct Above {
    int *seen;
    __device__ bool operator()(int a, int b) const { if (seen && a % 2000 == 0) seen[0] = a; return a > b; }
};
struct IsOdd {
    int *seen;
    __device__ bool operator()(int n) const { if (seen && n % 2000 == 0) seen[1] = n; return n % 2; }
};

void sort_and_compact(thrust::device_vector<int> &values, int *seen) {
    values.resize(6000);
    thrust::tabulate(values.begin(), values.end(), thrust::placeholders::_1);
    thrust::sort(values.begin(), values.end(), Above{seen});
    values.resize(20000, 2);
    int kept = thrust::remove_if(values.begin(), values.end(), IsOdd{seen}) - values.begin();
    printf("%d %d\n", kept, (int)values[0]);
}
