// Threads, descriptors, memory maps, and gcc's atomics.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
long total;

void *add(void *amount) {
    pthread_mutex_lock(&mutex);
    total += (long)amount;
    pthread_mutex_unlock(&mutex);
    return (char *)amount + 1;
}

int main() {
    pthread_t threads[3];
    for (long i = 0; i < 3; i++) pthread_create(&threads[i], NULL, add, (void *)(10 * i));
    for (int i = 0; i < 3; i++) {
        void *result;
        pthread_join(threads[i], &result);
        printf("%ld ", (long)result);
    }
    __sync_fetch_and_add(&total, 5);
    printf("%ld\n", __sync_val_compare_and_swap(&total, 35, 0));

    char *page = (char *)mmap(NULL, 100, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int file = open("data.bin", O_RDONLY);
    printf("%d %d", file, errno == ENOENT);
    printf(" %ld", (long)read(file, page, 1));
    file = open("data.bin", O_RDWR | O_CREAT | O_TRUNC, 0600);
    printf(" %ld", (long)write(file, "abcdef", 6));
    printf(" %ld", (long)lseek(file, 2, SEEK_SET));
    printf(" %ld", (long)read(file, page, 50));
    printf(" %s %d\n", page, open("data.bin", O_WRONLY | O_CREAT | O_EXCL, 0600));
    return close(file) + unlink("data.bin") + munmap(page, 100);
}
