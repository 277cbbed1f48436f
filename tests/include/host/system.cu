// What a program asks about its files and its machine.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int main() {
    FILE *file = fopen("data.bin", "w");
    fwrite("abcdefg", 1, 7, file);
    fclose(file);

    struct stat facts;
    const char *paths[] = {"data.bin", "."};
    for (const char *path : paths) {
        int result = stat(path, &facts);
        printf("%d %d %d\n", result, S_ISREG(facts.st_mode), S_ISDIR(facts.st_mode));
    }
    int result = stat("absent", &facts);
    printf("%d %d\n", result, errno == ENOENT);

    char letters[3] = "";
    int descriptor = open("data.bin", O_RDONLY);
    read(descriptor, letters, 1);
    fstat(descriptor, &facts);
    read(descriptor, letters + 1, 1);
    printf("%ld %s\n", facts.st_size, letters);

    struct rusage usage;
    char name[256];
    getrusage(RUSAGE_SELF, &usage);
    gethostname(name, sizeof name);
    printf("%ld %ld %d %d\n", usage.ru_utime.tv_sec, sysconf(_SC_PAGESIZE), sysconf(_SC_NPROCESSORS_ONLN) > 0,
           strlen(name) > 0);

    int count = 1;
    printf("%d", __sync_add_and_fetch(&count, 2));
    printf(" %d", __sync_bool_compare_and_swap(&count, 1, 5));
    printf(" %d\n", __sync_bool_compare_and_swap(&count, 3, 5));
}
