// <string.h>, <ctype.h>, numbers from text, sorting and the heap.
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct Pair { int key; char tag; };

int by_key(const void *a, const void *b) { return ((const Pair *)a)->key - ((const Pair *)b)->key; }
int sign(int x) { return (x > 0) - (x < 0); }
long place(const char *text, const void *found) { return found ? (const char *)found - text : -1; }

void searching() {
    const char *words[] = {"", "a", "abcabc", "ABC", "ab\xe9", "cab"};
    for (int i = 0; i < 6; i++) {
        const char *a = words[i];
        printf("%zu %zu %ld %ld %ld %ld:", strlen(a), strnlen(a, 2), place(a, strchr(a, 'b')),
               place(a, strrchr(a, 'b')), place(a, strchr(a, 0)), place(a, memchr(a, 0xe9, strlen(a))));
        for (int j = 0; j < 6; j++) {
            const char *b = words[j];
            printf(" %d,%d,%d,%ld,%zu,%zu,%ld", sign(strcmp(a, b)), sign(strncmp(a, b, 2)), sign(strcasecmp(a, b)),
                   place(a, strstr(a, b)), strspn(a, b), strcspn(a, b), place(a, strpbrk(a, b)));
        }
        printf("\n");
    }
}

void editing() {
    char text[32], padded[6];
    strncat(strcat(strcpy(text, ",,one"), ",two;"), ";three and more", 6);
    memmove(text + 1, text, 4);
    printf("%s %d\n", text, memcmp(strncpy(padded, "ab", 6), "ab\0\0\0", 6));
    char *copy = strdup(text), *rest = copy;
    for (char *word = strtok(text, ",;"); word; word = strtok(NULL, ",;")) printf("<%s>", word);
    while (char *word = strsep(&rest, ",;")) printf("[%s]", word);
    free(copy);
    printf("\n");
}

void classes() {
    int (*tests[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                           islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int t = 0; t < 12; t++) {
        unsigned hash = 0;
        for (int c = -1; c < 256; c++) hash = hash * 31 + (tests[t](c) != 0) + 2 * (toupper(c) ^ 3 * tolower(c));
        printf("%x ", hash);
    }
    printf("\n");
}

void numbers() {
    const char *texts[] = {" 42x", "-0x1fz", "0x", "0755", "+", "zz", "9223372036854775808", "-9223372036854775808",
                           "18446744073709551616", "-1", "1e3,", "1e999", ".5e-", "0x1.8p1"};
    for (int i = 0; i < 14; i++) {
        char *end;
        for (int base = 0; base <= 36; base += base ? 26 : 10) {
            errno = 0;
            long value = strtol(texts[i], &end, base);
            printf("%ld/%ld/%d ", value, end - texts[i], errno == ERANGE);
        }
        printf("%lu %d ", strtoul(texts[i], NULL, 16), atoi(texts[i]));
        errno = 0;
        double real = strtod(texts[i], &end);
        printf("%g/%ld/%d\n", real, end - texts[i], errno == ERANGE);
    }
    printf("%d %d %ld\n", div(-7, 2).quot, div(-7, 2).rem, labs(-5));
}

void sorting() {
    Pair *pairs = (Pair *)calloc(3, sizeof(Pair));
    pairs = (Pair *)realloc(pairs, 23 * sizeof(Pair));
    printf("%d ", pairs[2].key);
    for (int i = 0; i < 23; i++) {
        pairs[i].key = i * 7 % 10;
        pairs[i].tag = 'a' + i;
    }
    qsort(pairs, 23, sizeof(Pair), by_key);
    for (int i = 0; i < 23; i++) putchar(pairs[i].tag);
    Pair present = {6, 0}, absent = {11, 0};
    printf(" %c %p\n", ((Pair *)bsearch(&present, pairs, 23, sizeof(Pair), by_key))->tag,
           bsearch(&absent, pairs, 23, sizeof(Pair), by_key));
    free(pairs);
}

void first_goodbye() { puts("registered first"); }
void second_goodbye() { puts("registered second"); }

int main() {
    atexit(first_goodbye);
    atexit(second_goodbye);
    searching();
    editing();
    classes();
    numbers();
    sorting();
}
