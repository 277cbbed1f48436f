/* C that is no C++, or that means something else there. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#ifdef __cplusplus
#error this is C
#endif

typedef enum { false, true } bool;
typedef struct node *node;
struct node { node node; int class; struct inner { int x, y; } at; enum colour { RED, GREEN = 4 } colour; };
int tentative, tentative = 7;
int tentative;
const int unset;
static count = 2;
int *lasting = (int[]){1, 2, 3};
double half();
float weigh();
int later(int a, int b) { return a + b; }
int (*old_pointer)();

struct shape { char name[4]; struct inner corner[2]; union { int side; float radius; }; unsigned a : 3, b : 5; };
struct shape shapes[] = {
    [2] = {.corner[1].y = 4, 9, .name = "abcd"},
    [0].corner = {{1, 2}, 3},
    [0].corner[0] = {5},
    [1] = {"x", 1, 2, 3, 4, 5, 6, 7},
    [1].radius = 1.0f,
};
int table[6] = {[1 ... 3] = 7, 8, [0] = 1, [2] = 0};
struct packet { int length; char data[]; };

int compare(const int *a, const int *b) { return *a - *b; }
double trace(int n, int m, double a[n][m]);
void scale(int n, float *restrict to, const float from[restrict static 1]) { while (n--) to[n] = 2 * from[n]; }
#define KIND(x) _Generic((x), int: "int", float: "float", char *: "text", default: "other")

void declarations(void) {
    struct inner outside = {GREEN, RED};
    node new = malloc(sizeof *new);
    enum colour this = RED;
    struct timeval when = {.tv_usec = 5};
    struct packet *p = malloc(sizeof(struct packet) + 3);
    auto _Bool flag = 0.5;
    bool truth = 2 > 1;
    new->node = new, new->class = 3, new->colour = true;
    strcpy(p->data, "ok");
    printf("%d %d %d %d %ld %s %d %d\n", outside.x, new->node->class, this - 1 > 0, RED - 1 > 0, when.tv_usec, p->data,
           flag, truth + new->colour);
    printf("%d %d %d %d\n", tentative, unset, count, lasting[2]);
    free(new), free(p);
}

void initialisers(void) {
    int *kept = (int[2]){[1] = 6};
    for (int i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        struct shape s = shapes[i];
        printf("%.4s %d %d %d %d %d %d %d\n", s.name, s.corner[0].x, s.corner[0].y, s.corner[1].x, s.corner[1].y, s.side,
               s.a, s.b);
    }
    for (int i = 0; i < 6; i++) printf("%d ", table[i]);
    printf("%d %d %zu\n", kept[0], kept[1], sizeof (int[]){1, 2, 3});
}

void expressions(void) {
    float two = 2, doubled;
    int sorted[] = {3, 1, 2};
    char *text = "a";
    printf("%.12f %.12f %d %zu %zu %zu\n", sqrt(two), pow(two, 0.3f), abs(-2.5), sizeof 'a', sizeof(two < 1), sizeof(!two));
    qsort(sorted, 3, sizeof(int), compare);
    scale(1, &doubled, &two);
    old_pointer = later;
    printf("%d %g %d %s %s %s %s\n", sorted[0], doubled, text != '\0', KIND(1 < 2), KIND(two), KIND("x"), KIND(2.0));
}

void lengths(int n) {
    double (*grid)[n + 1] = calloc(n, sizeof *grid);
    typedef double row[n + 1];
    n++;
    grid[1][1] = 2.5, ((double (*)[n])grid)[0][0] = 1;
    printf("%g %zu\n", trace(2, n, grid), sizeof(row));
    free(grid);
}

main() {
    declarations();
    initialisers();
    expressions();
    lengths(2);
    printf("%g %d %d\n", half(3.0f), undeclared(4, "abc"), old_pointer('a', 1));
    printf("%g %d\n", weigh(&shapes[1], 0.5, 3, NULL), first("z"));
    return 0;
}

float weigh(shape, factor, n, unused) register float factor, *unused; struct shape *shape; { return shape->a * factor + n; }
first(text) char text[]; { return *text; }
double half(double x) { return x / 2; }
int undeclared(int n, char *text) { return n + strlen(text); }

double trace(int n, int m, double a[n][m]) {
    double sum = m = 0;
    for (int i = 0; i < n; i++) sum += a[i][i];
    return sum;
}
