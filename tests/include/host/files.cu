// Writing, reading, seeking and appending, in the current directory.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Small transfers of every kind, mixed at random over two files.
void shuffle_transfers() {
    FILE *files[] = {fopen("a.bin", "w+"), fopen("b.bin", "w+")};
    unsigned hash = 0;
    for (int step = 0; step < 150; step++) {
        FILE *file = files[rand() % 2];
        unsigned char bytes[300];
        int length = 1 + rand() % (step % 3 ? 7 : 299), c;
        fseek(file, rand() % 4 ? ftell(file) : rand() % (ftell(file) + 1), SEEK_SET);
        bool writes = rand() % 2;
        for (int turn = rand() % 25; turn; turn--) {
            int kind = rand() % 8;
            if (writes && kind == 0) hash += fprintf(file, "%d\n", turn);
            else if (writes && kind < 4) hash += fputc(rand(), file);
            else if (writes) hash += fwrite(memset(bytes, step, length), 1, length, file);
            else if (kind == 0) hash += fgets((char *)bytes, length + 1, file) ? bytes[0] : 1;
            else if (kind < 4) c = fgetc(file), hash += kind == 1 ? ungetc(c, file) : c;
            else hash += (c = fread(bytes, 1, length, file)) ? c * bytes[c - 1] : 2;
            hash = hash * 31 + (feof(file) != 0);
        }
    }
    printf("%x %ld %ld\n", hash, ftell(files[0]), ftell(files[1]));
}

int main() {
    shuffle_transfers();
    FILE *file = fopen("missing/data.txt", "r");
    printf("%p %s\n", (void *)file, strerror(errno));

    file = fopen("data.txt", "w");
    for (int i = 0; i < 900; i++) fprintf(file, "%80d %.2f\n", i, i / 4.0);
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
