// The printf and scanf families.

// The body of a variadic function that hands its extra arguments to `call` as `list`.
#define WITH_LIST(last, call)           \
    {                                   \
        va_list list;                   \
        __builtin_va_start(list, last); \
        return call;                    \
    }

__host__ int vfprintf(FILE *file, const char *format, va_list list) {
    return __simt_service<int>("vfprintf", __simt_settled(file), format, list);
}

__host__ int vsnprintf(char *to, size_t room, const char *format, va_list list) {
    return __simt_service<int>("vsnprintf", to, room, format, list);
}

__host__ int vsprintf(char *to, const char *format, va_list list) {
    return vsnprintf(to, LONG_MAX, format, list);
}

__host__ int vasprintf(char **result, const char *format, va_list list) {
    *result = (char *)malloc(vsnprintf(0, 0, format, list) + 1);
    return vsprintf(*result, format, list);
}

int vprintf(const char *format, va_list list) {
    if (__simt_on_device()) return __simt_service<int>("device_printf", format, list);
    else return vfprintf(stdout, format, list);
}

int printf(const char *format, ...) WITH_LIST(format, vprintf(format, list))
    __host__ int fprintf(FILE *file, const char *format, ...) WITH_LIST(format, vfprintf(file, format, list))
        __host__ int sprintf(char *to, const char *format, ...) WITH_LIST(format, vsprintf(to, format, list))
            __host__ int asprintf(char **result, const char *format, ...)
                WITH_LIST(format, vasprintf(result, format, list))
                    __host__ int snprintf(char *to, size_t room, const char *format, ...)
                        WITH_LIST(format, vsnprintf(to, room, format, list))

                            __host__ int vfscanf(FILE *file, const char *format, va_list list) {
    return __simt_service<int>("vfscanf", __simt_settled(file), format, list);
}

__host__ int vsscanf(const char *text, const char *format, va_list list) {
    return __simt_service<int>("vsscanf", text, format, list);
}

__host__ int vscanf(const char *format, va_list list) { return vfscanf(stdin, format, list); }
__host__ int scanf(const char *format, ...) WITH_LIST(format, vfscanf(stdin, format, list))
    __host__ int fscanf(FILE *file, const char *format, ...) WITH_LIST(format, vfscanf(file, format, list))
        __host__ int sscanf(const char *text, const char *format, ...)
            WITH_LIST(format, vsscanf(text, format, list))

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
