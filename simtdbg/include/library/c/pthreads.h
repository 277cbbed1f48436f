// POSIX threads and semaphores.
#include <time.h>

#define EPERM 1
#define EAGAIN 11
#define EBUSY 16
#define EDEADLK 35
#define ETIMEDOUT 110
#define RELAXED 0
#define ACQUIRE 2
#define RELEASE 3
#define SYSTEM 2

typedef unsigned long pthread_t;
enum { PTHREAD_CREATE_JOINABLE, PTHREAD_CREATE_DETACHED };
enum { PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_DEFAULT = 0 };
enum { PTHREAD_BARRIER_SERIAL_THREAD = -1 };

struct pthread_attr_t {
    int detach_state;
};

__host__ int pthread_attr_init(pthread_attr_t *attributes) { return attributes->detach_state = 0; }
__host__ int pthread_attr_destroy(pthread_attr_t *) { return 0; }
__host__ int pthread_attr_setdetachstate(pthread_attr_t *attributes, int state) {
    return attributes->detach_state = state, 0;
}

// The new thread may run at once, and must then find its own handle stored, as under glibc.
struct __simt_pthread_start {
    void *(*function)(void *);
    void *argument;
    int is_stored;
};

__host__ void *__run_pthread(void *given) {
    __simt_pthread_start *start = (__simt_pthread_start *)given;
    while (!__simt_atomic_load(&start->is_stored, ACQUIRE, SYSTEM)) {
    }
    __simt_pthread_start own = *start;
    __simt_release(start);
    return own.function(own.argument);
}

__host__ int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*function)(void *),
                            void *argument) {
    __simt_pthread_start *start = (__simt_pthread_start *)__simt_allocate(sizeof *start);
    *start = {function, argument, 0};
    __simt_thread *thread = __simt_start_thread(__run_pthread, start);
    *handle = (pthread_t)thread;
    if (attributes && attributes->detach_state) __simt_detach(thread);
    __simt_atomic_store(&start->is_stored, 1, RELEASE, SYSTEM);
    return 0;
}

__host__ pthread_t pthread_self() { return __simt_self ? (pthread_t)__simt_self : 1; }
__host__ int pthread_equal(pthread_t a, pthread_t b) { return a == b; }
__host__ int pthread_detach(pthread_t thread) { return thread == 1 || (__simt_detach((__simt_thread *)thread), 0), 0; }

__host__ int pthread_join(pthread_t thread, void **result) {
    if (thread == pthread_self()) return EDEADLK;
    if (thread == 1) __simt_runtime_call<void>("refuse", "pthread_join of the main thread");
    void *given = __simt_join((__simt_thread *)thread);
    if (result) *result = given;
    return 0;
}

__host__ void pthread_exit(void *result) {
    if (__simt_self) __simt_end_thread(result);
    __simt_runtime_call<void>("thread_outlive");
    exit(0);
}

struct pthread_mutexattr_t {
    int type;
};

struct pthread_mutex_t {
    __simt_lock lock;
    int type;
};

constexpr pthread_mutex_t PTHREAD_MUTEX_INITIALIZER = {};

__host__ int pthread_mutexattr_init(pthread_mutexattr_t *attributes) { return attributes->type = 0; }
__host__ int pthread_mutexattr_destroy(pthread_mutexattr_t *) { return 0; }
__host__ int pthread_mutexattr_settype(pthread_mutexattr_t *attributes, int type) { return attributes->type = type, 0; }

__host__ int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) {
    return *mutex = {{}, attributes ? attributes->type : 0}, 0;
}

__host__ int pthread_mutex_destroy(pthread_mutex_t *) { return 0; }

__host__ int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    bool again = mutex->type == PTHREAD_MUTEX_RECURSIVE && mutex->lock.try_lock_again();
    return again || mutex->lock.try_lock() ? 0 : EBUSY;
}

__host__ int __simt_lock_mutex(pthread_mutex_t *mutex, const __simt_deadline &deadline) {
    if (mutex->type == PTHREAD_MUTEX_RECURSIVE && mutex->lock.try_lock_again()) return 0;
    if (mutex->type == PTHREAD_MUTEX_ERRORCHECK && mutex->lock.is_mine()) return EDEADLK;
    return mutex->lock.lock(deadline) ? 0 : ETIMEDOUT;
}

__host__ __simt_deadline __simt_deadline_at(const timespec *moment) {
    return {CLOCK_REALTIME, moment->tv_sec * 1000000000L + moment->tv_nsec};
}

__host__ int pthread_mutex_lock(pthread_mutex_t *mutex) { return __simt_lock_mutex(mutex, __simt_never); }
__host__ int pthread_mutex_timedlock(pthread_mutex_t *mutex, const timespec *moment) {
    return __simt_lock_mutex(mutex, __simt_deadline_at(moment));
}

__host__ int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    if (mutex->type && !mutex->lock.is_mine()) return EPERM;
    return mutex->lock.unlock(), 0;
}

struct pthread_condattr_t {
    int unused;
};

typedef __simt_condition pthread_cond_t;
constexpr pthread_cond_t PTHREAD_COND_INITIALIZER = {};

__host__ int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *) { return *condition = {}, 0; }
__host__ int pthread_cond_destroy(pthread_cond_t *) { return 0; }
__host__ int pthread_cond_signal(pthread_cond_t *condition) { return condition->notify(1), 0; }
__host__ int pthread_cond_broadcast(pthread_cond_t *condition) { return condition->notify(), 0; }
__host__ int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return condition->wait(mutex->lock), 0;
}
__host__ int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const timespec *moment) {
    return condition->wait(mutex->lock, __simt_deadline_at(moment)) ? ETIMEDOUT : 0;
}

struct pthread_rwlockattr_t {
    int unused;
};

typedef __simt_shared_lock pthread_rwlock_t;
constexpr pthread_rwlock_t PTHREAD_RWLOCK_INITIALIZER = {};

__host__ int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *) { return *lock = {}, 0; }
__host__ int pthread_rwlock_destroy(pthread_rwlock_t *) { return 0; }
__host__ int pthread_rwlock_rdlock(pthread_rwlock_t *lock) { return lock->lock(false), 0; }
__host__ int pthread_rwlock_wrlock(pthread_rwlock_t *lock) { return lock->lock(true), 0; }
__host__ int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock) { return lock->try_lock(false) ? 0 : EBUSY; }
__host__ int pthread_rwlock_trywrlock(pthread_rwlock_t *lock) { return lock->try_lock(true) ? 0 : EBUSY; }
__host__ int pthread_rwlock_unlock(pthread_rwlock_t *lock) { return lock->unlock(), 0; }

struct pthread_barrierattr_t {
    int unused;
};

typedef __simt_thread_barrier pthread_barrier_t;

__host__ int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *, unsigned threads) {
    return *barrier = {(int)threads}, 0;
}
__host__ int pthread_barrier_destroy(pthread_barrier_t *) { return 0; }
__host__ int pthread_barrier_wait(pthread_barrier_t *barrier) {
    return barrier->wait() ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

typedef __simt_once pthread_once_t;
constexpr pthread_once_t PTHREAD_ONCE_INIT = {};

__host__ int pthread_once(pthread_once_t *once, void (*function)()) {
    if (__simt_begin_once(once)) function(), __simt_end_once(once);
    return 0;
}

struct sem_t {
    int count;
};

__host__ int sem_init(sem_t *semaphore, int, unsigned count) { return semaphore->count = count, 0; }
__host__ int sem_destroy(sem_t *) { return 0; }
__host__ int sem_getvalue(sem_t *semaphore, int *count) {
    return *count = __simt_atomic_load(&semaphore->count, RELAXED, SYSTEM), 0;
}

__host__ bool __simt_take_one(sem_t *semaphore) {
    while (int count = __simt_atomic_load(&semaphore->count, RELAXED, SYSTEM))
        if (__simt_atomic_cas(&semaphore->count, count, count - 1, ACQUIRE, SYSTEM) == count) return true;
    return false;
}

__host__ int sem_trywait(sem_t *semaphore) { return __simt_take_one(semaphore) ? 0 : (errno = EAGAIN, -1); }

__host__ int sem_wait(sem_t *semaphore) {
    while (!__simt_take_one(semaphore)) __simt_wait(&semaphore->count, 0, __simt_for_semaphore);
    return 0;
}

__host__ int sem_post(sem_t *semaphore) {
    if (!__simt_atomic_add(&semaphore->count, 1, RELEASE, SYSTEM)) __simt_wake(&semaphore->count);
    return 0;
}
