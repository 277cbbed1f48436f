#include <stdarg.h>
#include <stdio.h>

struct bits {
    unsigned narrow : 7;
} bits = {7};

int ends(int n, ...) {
    va_list lists[1], *at = lists;
    va_start(*at, n);
    va_end(*at++);
    return at - lists;
}

int main(void) {
    int hint = 0;
    /* A bit-field is promoted to int, but not once it has been cast. */
    printf("%d %d\n", -13 % bits.narrow, -13 % (unsigned)bits.narrow);
    if (__builtin_expect(hint, hint++ * 0) >= 0) printf("%d %d\n", hint, ends(0));
    printf("%d %d\n", (int)__builtin_strlen("four"), (int)sizeof(__INT16_TYPE__) * __CHAR_BIT__);
    return 0;
}
