// <exception> and <stdexcept>, and how the rest of the library throws.
namespace std {

class exception {
  public:
    virtual ~exception() {}
    virtual const char *what() const noexcept { return "std::exception"; }
};

#define PLAIN_ERROR(name, text)                                     \
    class name : public exception {                                 \
      public:                                                       \
        const char *what() const noexcept override { return text; } \
    };

PLAIN_ERROR(bad_alloc, "std::bad_alloc")
PLAIN_ERROR(bad_typeid, "std::bad_typeid")
PLAIN_ERROR(bad_exception, "std::bad_exception")
PLAIN_ERROR(bad_weak_ptr, "bad_weak_ptr")
PLAIN_ERROR(bad_cast, "std::bad_cast")
PLAIN_ERROR(bad_function_call, "bad_function_call")
PLAIN_ERROR(bad_optional_access, "bad optional access")

class bad_array_new_length : public bad_alloc {
  public:
    const char *what() const noexcept override { return "std::bad_array_new_length"; }
};

class bad_variant_access : public exception {
    const char *_text;

  public:
    explicit bad_variant_access(const char *text = "bad variant access") : _text(text) {}
    const char *what() const noexcept override { return _text; }
};

#define ERROR_WITH_TEXT(name)                                                \
    class name : public exception {                                          \
        string _text;                                                        \
                                                                             \
      public:                                                                \
        explicit name(const string &text) : _text(text) {}                   \
        explicit name(const char *text) : _text(text, strlen(text)) {}       \
        const char *what() const noexcept override { return _text.c_str(); } \
    };

ERROR_WITH_TEXT(logic_error)
ERROR_WITH_TEXT(runtime_error)

#define KIND_OF(Base, name)                               \
    class name : public Base {                            \
      public:                                             \
        explicit name(const string &text) : Base(text) {} \
        explicit name(const char *text) : Base(text) {}   \
    };

KIND_OF(logic_error, invalid_argument)
KIND_OF(logic_error, domain_error)
KIND_OF(logic_error, length_error)
KIND_OF(logic_error, out_of_range)
KIND_OF(runtime_error, range_error)
KIND_OF(runtime_error, overflow_error)
KIND_OF(runtime_error, underflow_error)

void terminate() { abort(); }

void __throw_bad_function_call() { throw bad_function_call(); }
void __throw_invalid_argument(const char *text) { throw invalid_argument(text); }
void __throw_logic_error(const char *text) { throw logic_error(text); }
void __throw_length_error(const char *text) { throw length_error(text); }
void __throw_bad_alloc() { throw bad_alloc(); }
void __throw_out_of_range(const char *text) { throw out_of_range(text); }

// The messages are libstdc++'s, since programs print them.
void __throw_past_end(const char *format, const char *caller, size_t position, size_t size) {
    char text[160];
    snprintf(text, sizeof text, format, caller, position, size);
    throw out_of_range(text);
}

void __throw_position(const char *caller, size_t position, size_t size) {
    __throw_past_end("%s: __pos (which is %zu) > this->size() (which is %zu)", caller, position, size);
}

size_t __checked_index(const char *caller, size_t i, size_t size) {
    if (i >= size) __throw_past_end("%s: __n (which is %zu) >= this->size() (which is %zu)", caller, i, size);
    return i;
}

}
