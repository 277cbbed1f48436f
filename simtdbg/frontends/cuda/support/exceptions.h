// What `throw`, `catch`, `typeid` and `dynamic_cast` are lowered to.

// A type is described by its names, then by itself and each of its bases. An identity of 0 ends the list.
struct __simt_base { unsigned long identity; long offset; };
struct __simt_type { const char *name, *mangled_name; __simt_base bases[]; };

namespace std {
class type_info {
    const __simt_type *_type() const { return (const __simt_type *)this; }

public:
    const char *name() const { return _type()->mangled_name; }
    size_t hash_code() const { return _type()->bases[0].identity; }
    bool before(const type_info &other) const { return hash_code() < other.hash_code(); }
    bool operator==(const type_info &other) const { return hash_code() == other.hash_code(); }
    bool operator!=(const type_info &other) const { return hash_code() != other.hash_code(); }
};
}

const std::type_info &__simt_typeid(const void *type) { return *(const std::type_info *)type; }

void *__simt_find_base(void *object, const void *type, const void *wanted) {
    unsigned long identity = ((const __simt_type *)wanted)->bases[0].identity;
    char *found = 0;
    for (const __simt_base *base = ((const __simt_type *)type)->bases; base->identity; base++) {
        if (base->identity != identity) continue;
        if (found && found != (char *)object + base->offset)
            __simt_runtime_call<void>("refuse", "a 'catch' or 'dynamic_cast' of a base that the object has twice");
        found = (char *)object + base->offset;
    }
    return found;
}

void *__simt_dynamic_cast(void *part, const void *wanted) {
    if (!part) return 0;
    long *table = *(long **)part;
    void *whole = (char *)part + table[-2];
    return wanted ? __simt_find_base(whole, (const void *)table[-1], wanted) : whole;
}

// A call of a name that starts with `__simt_` is taken never to throw.
__host__ void *__cast_or_throw(void *found) {
    if (!found) throw std::bad_cast();
    return found;
}

// It comes just before the thrown object.
struct __align__(16) __simt_exception {
    const void *type;
    void (*destructor)(void *);
    int handlers;  // and each `std::exception_ptr` to it
};

// While it is set, each function that a call returns to runs its destructors and returns in turn.
__simt_exception *__simt_in_flight;
void *__simt_matched;  // the part of that object which a handler asked for
char *__simt_converted;  // a thrown pointer, as its handler asked for it

// The exceptions that handlers are running for, innermost first.
struct __simt_handler { __simt_exception *exception; __simt_handler *outer; void *matched; char *converted; };
__simt_handler *__simt_handlers;

__host__ void *__simt_new_exception(size_t bytes) {
    return (__simt_exception *)__simt_allocate(sizeof(__simt_exception) + bytes) + 1;
}

__host__ void __simt_raise(void *object, const void *type, void *destructor) {
    __simt_in_flight = (__simt_exception *)object - 1;
    *__simt_in_flight = {type, (void (*)(void *))destructor, 0};
    __simt_matched = object;
}

__host__ void __simt_raise_again() {
    if (!__simt_handlers) {
        fputs("terminate called without an active exception\n", stderr);
        abort();
    }
    __simt_in_flight = __simt_handlers->exception;
}

__host__ bool __simt_exception_is(const void *wanted) {
    __simt_matched = __simt_find_base(__simt_in_flight + 1, __simt_in_flight->type, wanted);
    return __simt_matched;
}

// The "bases" of a pointer's type are the types that it converts to, and their offsets apply to its value.
__host__ bool __simt_exception_points_to(const void *wanted, const void *null_type) {
    char **thrown = (char **)(__simt_in_flight + 1);
    if (!__simt_exception_is(wanted) && !__simt_exception_is(null_type)) return false;
    __simt_converted = *thrown ? *thrown + ((char *)__simt_matched - (char *)thrown) : 0;
    __simt_matched = &__simt_converted;
    return true;
}

__host__ void __simt_begin_handling(__simt_exception *exception) {
    __simt_handlers = new (__simt_allocate(sizeof(__simt_handler)))
        __simt_handler{exception, __simt_handlers, __simt_matched, __simt_converted};
    if (__simt_matched == &__simt_converted) __simt_handlers->matched = &__simt_handlers->converted;
    __simt_add_count(exception->handlers, 1);
}

__host__ void __simt_begin_catch() {
    __simt_begin_handling(__simt_in_flight);
    __simt_in_flight = 0;
}

__host__ void *__simt_caught_object() { return __simt_handlers->matched; }

__host__ void __simt_end_catch() {
    __simt_handler *handler = __simt_handlers;
    __simt_exception *exception = handler->exception;
    __simt_handlers = handler->outer;
    __simt_release(handler);
    __simt_let_go(exception);
}

__host__ void __simt_let_go(__simt_exception *exception) {
    if (__simt_add_count(exception->handlers, -1) || exception == __simt_in_flight) return;
    if (exception->destructor) exception->destructor(exception + 1);
    __simt_release(exception);
}

// Destructors that run while the stack unwinds must not take its exception for their own.
__host__ void *__simt_suspend_unwinding() {
    void *exception = __simt_in_flight;
    __simt_in_flight = 0;
    if (exception) __simt_add_count(((__simt_exception *)exception)->handlers, 1);
    return exception;
}

__host__ void __simt_resume_unwinding(void *exception) {
    __simt_in_flight = (__simt_exception *)exception;
    __simt_add_count(__simt_in_flight->handlers, -1);
}

__host__ void __simt_terminate(const void *standard_exception) {
    const __simt_type *type = (const __simt_type *)__simt_in_flight->type;
    void *standard = __simt_find_base(__simt_in_flight + 1, type, standard_exception);
    __simt_in_flight = 0;
    fprintf(stderr, "terminate called after throwing an instance of '%s'\n", type->name);
    if (standard) fprintf(stderr, "  what():  %s\n", ((std::exception *)standard)->what());
    abort();
}
