// How a program ends, and what it learns of its environment.
int errno;

struct __simt_exit_handler {
    void (*function)(void *);
    void *object;
    __simt_exit_handler *next;
};

__simt_exit_handler *__simt_exit_handlers;

__host__ int __cxa_atexit(void (*function)(void *), void *object, void *) {
    __simt_exit_handler *handler = (__simt_exit_handler *)__simt_allocate(sizeof(__simt_exit_handler));
    handler->function = function;
    handler->object = object;
    handler->next = __simt_exit_handlers;
    __simt_exit_handlers = handler;
    return 0;
}

typedef void (*__simt_plain_handler)();

__host__ void __simt_call_plain_handler(void *function) { ((__simt_plain_handler)function)(); }

__host__ int atexit(__simt_plain_handler function) {
    return __cxa_atexit(__simt_call_plain_handler, (void *)function, 0);
}

__host__ void _exit(int status) { __simt_runtime_call<void>("exit", status); }
__host__ void _Exit(int status) { _exit(status); }

__host__ void exit(int status) {
    while (__simt_exit_handlers) {
        __simt_exit_handler *handler = __simt_exit_handlers;
        __simt_exit_handlers = handler->next;
        handler->function(handler->object);
    }
    _exit(status);
}

__host__ void abort() { __simt_runtime_call<void>("abort"); }
__device__ void __trap() { __simt_runtime_call<void>("trap"); }
__device__ void __brkpt() { __trap(); }
void __builtin_trap() { __simt_runtime_call<void>("trap"); }
void __builtin_unreachable() { __builtin_trap(); }

void __assert_fail(const char *condition, const char *, unsigned, const char *) {
    __simt_runtime_call<void>("assert_fail", condition);
}

__host__ char *getenv(const char *name) { return __simt_runtime_call<char *>("getenv", name); }

__host__ int setenv(const char *name, const char *value, int overwrite) {
    if (overwrite || !getenv(name)) __simt_runtime_call<void>("setenv", name, value);
    return 0;
}

__host__ int unsetenv(const char *name) { return setenv(name, 0, 1); }

__host__ int system(const char *command) {
    __simt_close_window();  // the command may remove the file that is being read
    return command ? __simt_runtime_call<int>("system", command) : 1;
}

// A constant, so that a run that seeds with it repeats.
__host__ pid_t getpid() { return 4242; }

#define HOST_NAME "simtdbg"

struct utsname {
    char sysname[65], nodename[65], release[65], version[65], machine[65];
};

__host__ int uname(utsname *names) {
    *names = {"Linux", HOST_NAME, "6.1.0", "1", "x86_64"};
    return 0;
}

__host__ int gethostname(char *to, size_t room) { return strncpy(to, HOST_NAME, room), 0; }

enum { _SC_PAGESIZE = 30, _SC_PAGE_SIZE = 30, _SC_NPROCESSORS_CONF = 83, _SC_NPROCESSORS_ONLN };

__host__ long sysconf(int which) {
    if (which == _SC_PAGESIZE) return getpagesize();
    if (which != _SC_NPROCESSORS_CONF && which != _SC_NPROCESSORS_ONLN)
        __simt_runtime_call<void>("refuse", "a sysconf of anything but the page size and the processors");
    return omp_get_num_procs();
}

__host__ char *strerror(int number) { return __simt_runtime_call<char *>("strerror", number); }

namespace std {
using ::_Exit;
using ::abort;
using ::atexit;
using ::exit;
using ::getenv;
using ::strerror;
using ::system;
}
