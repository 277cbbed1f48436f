// <string.h> and <strings.h>. Device code may call only the first three, as with nvcc.
void *memcpy(void *to, const void *from, size_t bytes) {
    __simt_copy(to, (void *)from, bytes);
    return to;
}

void *memset(void *to, int byte, size_t bytes) {
    __simt_fill(to, byte, bytes);
    return to;
}

void *__builtin_memcpy(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes); }
void *__builtin_memset(void *to, int value, size_t bytes) { return memset(to, value, bytes); }

__host__ void *memmove(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes); }
__host__ void bcopy(const void *from, void *to, size_t bytes) { memcpy(to, from, bytes); }
__host__ void bzero(void *to, size_t bytes) { __simt_fill(to, 0, bytes); }

__host__ int memcmp(const void *first, const void *second, size_t bytes) {
    const unsigned char *a = (const unsigned char *)first, *b = (const unsigned char *)second;
    for (size_t i = 0; i < bytes; i++)
        if (a[i] != b[i]) return a[i] - b[i];
    return 0;
}

__host__ void *memchr(const void *block, int byte, size_t bytes) {
    unsigned char *p = (unsigned char *)block, wanted = (unsigned char)byte;
    for (size_t i = 0; i < bytes; i++)
        if (p[i] == wanted) return p + i;
    return 0;
}

__host__ size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

__host__ size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) length++;
    return length;
}

__host__ char *strcpy(char *to, const char *from) { return (char *)memcpy(to, from, strlen(from) + 1); }
__host__ char *stpcpy(char *to, const char *from) { return strcpy(to, from) + strlen(from); }

__host__ char *strncpy(char *to, const char *from, size_t room) {
    size_t length = strnlen(from, room);
    memcpy(to, from, length);
    memset(to + length, 0, room - length);
    return to;
}

__host__ char *strncat(char *to, const char *from, size_t most) {
    char *end = to + strlen(to);
    size_t length = strnlen(from, most);
    memcpy(end, from, length);
    end[length] = 0;
    return to;
}

__host__ char *strcat(char *to, const char *from) { return strncat(to, from, ULONG_MAX); }

__host__ char *strndup(const char *text, size_t most) {
    char *copy = (char *)malloc(strnlen(text, most) + 1);
    *copy = 0;
    return strncat(copy, text, most);
}

__host__ char *strdup(const char *text) { return strndup(text, ULONG_MAX); }

__host__ int strncmp(const char *a, const char *b, size_t most) {
    for (size_t i = 0; i < most; i++) {
        int x = ((const unsigned char *)a)[i], y = ((const unsigned char *)b)[i];
        if (x != y || !x) return x - y;
    }
    return 0;
}

__host__ int strncasecmp(const char *a, const char *b, size_t most) {
    for (size_t i = 0; i < most; i++) {
        int x = tolower((unsigned char)a[i]), y = tolower((unsigned char)b[i]);
        if (x != y || !x) return x - y;
    }
    return 0;
}

__host__ int strcmp(const char *a, const char *b) { return strncmp(a, b, ULONG_MAX); }
__host__ int strcoll(const char *a, const char *b) { return strcmp(a, b); }
__host__ int strcasecmp(const char *a, const char *b) { return strncasecmp(a, b, ULONG_MAX); }

__host__ char *strchr(const char *text, int c) {
    for (char wanted = (char)c; *text != wanted; text++)
        if (!*text) return 0;
    return (char *)text;
}

__host__ char *strrchr(const char *text, int c) {
    for (long i = strlen(text); i >= 0; i--)
        if (text[i] == (char)c) return (char *)text + i;
    return 0;
}

__host__ char *strstr(const char *text, const char *part) {
    for (size_t length = strlen(part); strncmp(text, part, length); text++)
        if (!*text) return 0;
    return (char *)text;
}

__host__ size_t strspn(const char *text, const char *accepted) {
    size_t length = 0;
    while (text[length] && strchr(accepted, text[length])) length++;
    return length;
}

__host__ size_t strcspn(const char *text, const char *rejected) {
    size_t length = 0;
    while (!strchr(rejected, text[length])) length++;
    return length;
}

__host__ char *strpbrk(const char *text, const char *wanted) {
    text += strcspn(text, wanted);
    return *text ? (char *)text : 0;
}

__host__ char *strsep(char **rest, const char *separators) {
    char *token = *rest;
    if (!token) return 0;
    *rest = strpbrk(token, separators);
    if (*rest) *(*rest)++ = 0;
    return token;
}

__host__ char *strtok_r(char *text, const char *separators, char **rest) {
    if (!text) text = *rest;
    text += strspn(text, separators);
    char *end = text + strcspn(text, separators);
    if (*end) *end++ = 0;
    *rest = end;
    return *text ? text : 0;
}

char *__simt_strtok_rest;

__host__ char *strtok(char *text, const char *separators) {
    return strtok_r(text, separators, &__simt_strtok_rest);
}

__host__ int ffs(int x) { return __builtin_ffs(x); }

namespace std {
using ::memchr;
using ::memcmp;
using ::memcpy;
using ::memmove;
using ::memset;
using ::strcat;
using ::strchr;
using ::strcmp;
using ::strcoll;
using ::strcpy;
using ::strcspn;
using ::strlen;
using ::strncat;
using ::strncmp;
using ::strncpy;
using ::strpbrk;
using ::strrchr;
using ::strspn;
using ::strstr;
using ::strtok;
}
