// The printf and scanf families.

// A variadic function that hands its extra arguments to `call` as `list`.
#define VARIADIC(head, call)              \
    head {                                \
        va_list list;                     \
        __builtin_va_start(list, format); \
        return call;                      \
    }

__host__ int vfprintf(FILE *file, const char *format, va_list list) {
    return __simt_runtime_call<int>("vfprintf", __simt_settled(file), format, list);
}

__host__ int vsnprintf(char *to, size_t room, const char *format, va_list list) {
    return __simt_runtime_call<int>("vsnprintf", to, room, format, list);
}

__host__ int vsprintf(char *to, const char *format, va_list list) {
    return vsnprintf(to, LONG_MAX, format, list);
}

__host__ int vasprintf(char **result, const char *format, va_list list) {
    *result = (char *)malloc(vsnprintf(0, 0, format, list) + 1);
    return vsprintf(*result, format, list);
}

int vprintf(const char *format, va_list list) {
    if (__simt_on_device()) return __simt_runtime_call<int>("device_printf", format, list);
    else return vfprintf(stdout, format, list);
}

VARIADIC(int printf(const char *format, ...), vprintf(format, list))
VARIADIC(__host__ int fprintf(FILE *file, const char *format, ...), vfprintf(file, format, list))
VARIADIC(__host__ int sprintf(char *to, const char *format, ...), vsprintf(to, format, list))
VARIADIC(__host__ int asprintf(char **result, const char *format, ...), vasprintf(result, format, list))
VARIADIC(__host__ int snprintf(char *to, size_t room, const char *format, ...),
         vsnprintf(to, room, format, list))

__host__ int vfscanf(FILE *file, const char *format, va_list list) {
    return __simt_runtime_call<int>("vfscanf", __simt_settled(file), format, list);
}

__host__ int vsscanf(const char *text, const char *format, va_list list) {
    return __simt_runtime_call<int>("vsscanf", text, format, list);
}

__host__ int vscanf(const char *format, va_list list) { return vfscanf(stdin, format, list); }

VARIADIC(__host__ int scanf(const char *format, ...), vscanf(format, list))
VARIADIC(__host__ int fscanf(FILE *file, const char *format, ...), vfscanf(file, format, list))
VARIADIC(__host__ int sscanf(const char *text, const char *format, ...), vsscanf(text, format, list))

__host__ void perror(const char *prefix) {
    if (prefix && *prefix) fprintf(stderr, "%s: ", prefix);
    fprintf(stderr, "%s\n", strerror(errno));
}

namespace std {
using ::fprintf;
using ::fscanf;
using ::perror;
using ::printf;
using ::scanf;
using ::snprintf;
using ::sprintf;
using ::sscanf;
using ::vfprintf;
using ::vprintf;
using ::vsnprintf;
using ::vsprintf;
}
