// Writing, reading, seeking and appending, in the current directory.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main() {
    FILE *file = fopen("missing/data.txt", "r");
    printf("%p %s\n", (void *)file, strerror(errno));

    file = fopen("data.txt", "w");
    for (int i = 0; i < 9000; i++) fprintf(file, "%d %.2f\n", i, i / 4.0);
    printf("%ld", ftell(file));
    printf(" %d", fgetc(file));
    printf(" %d\n", ferror(file) != 0);
    fclose(file);
    file = fopen("data.txt", "a");
    fputs("last line, with no end", file);
    fclose(file);

    file = fopen("data.txt", "r+");
    int number, count = 0;
    double real, sum = 0;
    for (; fscanf(file, "%d %lf", &number, &real) == 2; count++) sum += number + real;
    char line[8];
    printf("%d %.2f\n", count, sum);
    while (fgets(line, sizeof line, file)) printf("<%s>%d", line, feof(file) != 0);

    fseek(file, -3, SEEK_END);
    fwrite("END", 1, 3, file);
    fseek(file, -7, SEEK_CUR);
    ungetc(fgetc(file) + 1, file);
    printf("\n%ld", ftell(file));
    size_t items = fread(line, 2, 4, file);
    printf(" %zu %.7s %d\n", items, line, feof(file) != 0);

    rewind(file);
    char *whole = NULL;
    size_t room = 0;
    long length = getline(&whole, &room, file);
    printf("%ld %s", length, whole);
    printf("%ld\n", (long)getdelim(&whole, &room, 'w', file));
    free(whole);
    fclose(file);

    printf("%d", remove("data.txt"));
    printf(" %d", remove("data.txt"));
    printf(" %d\n", getchar());
}
