// The heap. Host and device each have their own.
void *malloc(size_t bytes) { return __simt_allocate(bytes); }
void free(void *block) { __simt_release(block); }

__host__ void *calloc(size_t count, size_t size) {
    if (__simt_op_mulhi(count, size)) return 0;
    void *block = __simt_allocate(count * size);
    if (block) __simt_fill(block, 0, count * size);
    return block;
}

__host__ void *realloc(void *old, size_t bytes) {
    if (!old) return __simt_allocate(bytes);
    void *block = 0;
    if (bytes) {
        block = __simt_allocate(bytes);
        if (!block) return 0;
        __simt_copy(block, old, __simt_op_min(bytes, (size_t)__simt_allocation_size(old)));
    }
    __simt_release(old);
    return block;
}

// A pointer to the start of any block has every alignment.
__host__ void *aligned_alloc(size_t, size_t bytes) { return __simt_allocate(bytes); }
__host__ void *memalign(size_t alignment, size_t bytes) { return aligned_alloc(alignment, bytes); }
__host__ void *valloc(size_t bytes) { return aligned_alloc(4096, bytes); }
__host__ void *_mm_malloc(size_t bytes, size_t alignment) { return aligned_alloc(alignment, bytes); }
__host__ void _mm_free(void *block) { free(block); }

__host__ int posix_memalign(void **result, size_t alignment, size_t bytes) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) return 22;  // EINVAL
    void *block = aligned_alloc(alignment, bytes);
    if (!block) return 12;  // ENOMEM
    *result = block;
    return 0;
}

// On the device, `new` gives null when the heap is full.
void *__allocate_or_throw(size_t bytes) {
    void *block = __simt_allocate(bytes);
    if (!__simt_on_device()) {
        if (bytes >> 47) std::__throw_bad_alloc();  // past the address space, so no machine has it
        if (!block) __simt_runtime_call<void>("refuse", "a 'new' that needs more memory than the host's heap has");
    }
    return block;
}

// The length of `new T[count]`, whose size in bytes must not overflow.
size_t __checked_array_length(size_t count, size_t element_size) {
    if (!__simt_on_device()) {
        if (count > LONG_MAX / element_size) throw std::bad_array_new_length();
    }
    return count;
}

void *operator new(size_t bytes) { return __allocate_or_throw(bytes); }
void *operator new[](size_t bytes) { return operator new(bytes); }
void *operator new(size_t, void *place) { return place; }
void *operator new[](size_t, void *place) { return place; }
void operator delete(void *, void *) {}
void operator delete[](void *, void *) {}
void operator delete(void *block) { __simt_release(block); }
void operator delete[](void *block) { operator delete(block); }

namespace std {
using ::aligned_alloc;
using ::calloc;
using ::free;
using ::malloc;
using ::realloc;
}
