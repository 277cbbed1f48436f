// POSIX threads and OpenMP, on a host that has one thread.
//
// A POSIX thread runs to its end when it is created, which is one of the schedules that its program must
// allow. One that would have to wait for its creator is refused.
#define EBUSY 16

typedef unsigned long pthread_t;
struct pthread_attr_t {
    int unused;
};
struct pthread_mutexattr_t {
    int unused;
};
struct pthread_condattr_t {
    int unused;
};
struct pthread_mutex_t {
    int locked;
};
struct pthread_cond_t {
    int unused;
};

const pthread_mutex_t PTHREAD_MUTEX_INITIALIZER = {0};
const pthread_cond_t PTHREAD_COND_INITIALIZER = {0};
enum { PTHREAD_CREATE_JOINABLE, PTHREAD_CREATE_DETACHED };

pthread_t __simt_current_pthread = 1;

// A thread's identity is the address of its result.
__host__ int pthread_create(pthread_t *thread, const pthread_attr_t *, void *(*function)(void *),
                            void *argument) {
    void **result = (void **)malloc(sizeof(void *));
    pthread_t creator = __simt_current_pthread;
    __simt_current_pthread = *thread = (pthread_t)result;
    *result = function(argument);
    __simt_current_pthread = creator;
    return 0;
}

__host__ int pthread_join(pthread_t thread, void **result) {
    if (result) *result = *(void **)thread;
    free((void *)thread);
    return 0;
}

__host__ pthread_t pthread_self() { return __simt_current_pthread; }
__host__ int pthread_equal(pthread_t a, pthread_t b) { return a == b; }
__host__ int pthread_detach(pthread_t) { return 0; }
__host__ int pthread_attr_init(pthread_attr_t *) { return 0; }
__host__ int pthread_attr_destroy(pthread_attr_t *) { return 0; }
__host__ int pthread_attr_setdetachstate(pthread_attr_t *, int) { return 0; }

__host__ int __simt_wait_for_thread() {
    __simt_service<void>("refuse",
                         "a host thread that waits for another: each runs to its end when it is created");
    return 0;
}

__host__ int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *) {
    return mutex->locked = 0;
}
__host__ int pthread_mutex_destroy(pthread_mutex_t *) { return 0; }
__host__ int pthread_mutex_trylock(pthread_mutex_t *mutex) { return mutex->locked ? EBUSY : mutex->locked++; }
__host__ int pthread_mutex_lock(pthread_mutex_t *mutex) {
    return mutex->locked ? __simt_wait_for_thread() : mutex->locked++;
}
__host__ int pthread_mutex_unlock(pthread_mutex_t *mutex) { return mutex->locked = 0; }

__host__ int pthread_cond_init(pthread_cond_t *, const pthread_condattr_t *) { return 0; }
__host__ int pthread_cond_destroy(pthread_cond_t *) { return 0; }
__host__ int pthread_cond_signal(pthread_cond_t *) { return 0; }
__host__ int pthread_cond_broadcast(pthread_cond_t *) { return 0; }
__host__ int pthread_cond_wait(pthread_cond_t *, pthread_mutex_t *) { return __simt_wait_for_thread(); }

// Every team has one thread, as under OMP_THREAD_LIMIT=1.
__host__ void omp_set_num_threads(int count) {
    if (count > 1) __simt_service<void>("note", "the program asks OpenMP for several threads, and gets one");
}

__host__ void omp_set_dynamic(int) {}
__host__ int omp_get_thread_num() { return 0; }
__host__ int omp_get_num_threads() { return 1; }
__host__ int omp_get_max_threads() { return 1; }
__host__ int omp_get_num_procs() { return 1; }
__host__ int omp_in_parallel() { return 0; }
__host__ double omp_get_wtime() { return __simt_nanoseconds(CLOCK_MONOTONIC) * 1e-9; }
