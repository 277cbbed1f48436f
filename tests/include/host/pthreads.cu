// POSIX threads, with their locks and waits.
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_once_t once = PTHREAD_ONCE_INIT;
pthread_barrier_t barrier;
pthread_t threads[4];
sem_t full, empty;
int turn, rounds[2][4], serials, firsts, written, slot;

void first() { firsts++; }

void *work(void *given) {
    long id = *(int *)given;
    pthread_once(&once, first);
    for (int round = 0; round < 5; round++) {
        rounds[~round & 1][id] = rounds[round & 1][(id + 1) % 4] + id + firsts;
        if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD) serials++;
    }
    pthread_mutex_lock(&mutex);
    while (turn != 3 - id) pthread_cond_wait(&changed, &mutex);
    printf("%ld:%d:%d ", id, rounds[1][id], pthread_equal(pthread_self(), threads[id]) != 0);
    turn++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
    pthread_rwlock_wrlock(&table);
    written++;
    pthread_rwlock_unlock(&table);
    if (id % 2) pthread_exit((void *)(10 * id));
    return (void *)id;
}

void *produce(void *) {
    for (int i = 1; i <= 20; i++) sem_wait(&empty), slot = i, sem_post(&full);
    usleep(20000);
    puts("last");
    return NULL;
}

int main() {
    int ids[4] = {0, 1, 2, 3};
    pthread_barrier_init(&barrier, NULL, 4);
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, &ids[i]);
    long results = 0;
    for (int i = 0; i < 4; i++) {
        void *result;
        pthread_join(threads[i], &result);
        results += (long)result;
    }
    printf("%ld %d %d\n", results, serials, written);

    pthread_mutexattr_t checking;
    pthread_mutex_t strict;
    pthread_mutexattr_init(&checking);
    pthread_mutexattr_settype(&checking, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&strict, &checking);
    printf("%d ", pthread_mutex_unlock(&strict));
    pthread_mutex_lock(&strict);
    timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    printf("%d %d ", pthread_mutex_lock(&strict), pthread_mutex_trylock(&strict));
    printf("%d\n", pthread_cond_timedwait(&changed, &strict, &soon) == ETIMEDOUT);

    pthread_attr_t detached;
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    sem_init(&full, 0, 0);
    sem_init(&empty, 0, 1);
    pthread_create(&threads[0], &detached, produce, NULL);
    int sum = 0;
    for (int i = 0; i < 20; i++) sem_wait(&full), sum += slot, sem_post(&empty);
    printf("%d\n", sum);
    pthread_exit(NULL);
}
