"""The workloads' kernels for Numba's CUDA simulator, line for line."""

import math

from numba import cuda, float32, int32, uint32


@cuda.jit
def saxpy(n, a, x, y):
    i = cuda.grid(1)
    if i < n:
        y[i] = a * x[i] + y[i]


@cuda.jit
def one_block(n, a, x, y):
    for i in range(cuda.threadIdx.x, n, cuda.blockDim.x):
        y[i] = a * x[i] + y[i]


@cuda.jit
def one_thread(n, a, x, y):
    for i in range(n):
        y[i] = a * x[i] + y[i]


@cuda.jit
def reduce(values, out, n):
    partial = cuda.shared.array(256, int32)
    tid, i = cuda.threadIdx.x, cuda.grid(1)
    partial[tid] = values[i] if i < n else 0
    cuda.syncthreads()
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if tid < stride:
            partial[tid] += partial[tid + stride]
        cuda.syncthreads()
        stride >>= 1
    if tid == 0:
        out[cuda.blockIdx.x] = partial[0]


@cuda.jit
def matmul(a, b, c, n):
    tile_a = cuda.shared.array((16, 16), float32)
    tile_b = cuda.shared.array((16, 16), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    total = 0.0
    for t in range(n // 16):
        tile_a[ty, tx] = a[row * n + t * 16 + tx]
        tile_b[ty, tx] = b[(t * 16 + ty) * n + col]
        cuda.syncthreads()
        for k in range(16):
            total += tile_a[ty, k] * tile_b[k, tx]
        cuda.syncthreads()
    c[row * n + col] = total


@cuda.jit
def mandelbrot(image, n):
    px, py = cuda.grid(2)
    if px < n and py < n:
        cx, cy = -2.0 + 3.0 * px / int(n), -1.5 + 3.0 * py / int(n)
        x, y, count = 0.0, 0.0, 0
        while count < 256 and x * x + y * y <= 4.0:
            x, y = x * x - y * y + cx, 2.0 * x * y + cy
            count += 1
        image[py * n + px] = count


@cuda.jit
def stencil(grid, out, n):
    x, y = cuda.grid(2)
    if x < n and y < n:
        left, right, up, down = (x - 1) % n, (x + 1) % n, (y - 1) % n, (y + 1) % n
        around = grid[y * n + left] + grid[y * n + right] + grid[up * n + x] + grid[down * n + x]
        out[y * n + x] = 0.5 * grid[y * n + x] + 0.125 * around


@cuda.jit
def nbody(bodies, pulls, n):
    i = cuda.grid(1)
    if i < n:
        x, y, z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
        pull_x = pull_y = pull_z = 0.0
        for j in range(n):
            dx, dy, dz = bodies[j, 0] - x, bodies[j, 1] - y, bodies[j, 2] - z
            inverse = 1.0 / math.sqrt(dx * dx + dy * dy + dz * dz + 0.01)
            strength = bodies[j, 3] * inverse * inverse * inverse
            pull_x, pull_y, pull_z = pull_x + dx * strength, pull_y + dy * strength, pull_z + dz * strength
        pulls[i, 0], pulls[i, 1], pulls[i, 2] = pull_x, pull_y, pull_z


@cuda.jit
def histogram(data, bins, n):
    counts = cuda.shared.array(256, uint32)
    tid = cuda.threadIdx.x
    counts[tid] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        cuda.atomic.add(counts, data[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(bins, tid, counts[tid])


@cuda.jit
def launches(values, amount):
    values[cuda.threadIdx.x] += amount + cuda.threadIdx.x
