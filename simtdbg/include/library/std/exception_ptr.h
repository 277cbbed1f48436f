// `std::exception_ptr`, and the `std::system_error` that threads and locks throw.
namespace std {

class exception_ptr {
  public:
    __simt_exception *_exception = nullptr;

    exception_ptr() {}
    exception_ptr(nullptr_t) {}
    exception_ptr(const exception_ptr &other) : exception_ptr(other._exception) {}

    explicit exception_ptr(__simt_exception *exception) : _exception(exception) {
        if (exception) __simt_add_count(exception->handlers, 1);
    }

    ~exception_ptr() {
        if (_exception) __simt_let_go(_exception);
    }

    exception_ptr &operator=(exception_ptr other) { return std::swap(_exception, other._exception), *this; }
    explicit operator bool() const { return _exception; }
    bool operator==(const exception_ptr &other) const { return _exception == other._exception; }
    bool operator!=(const exception_ptr &other) const { return _exception != other._exception; }
};

exception_ptr current_exception() { return exception_ptr(__simt_handlers ? __simt_handlers->exception : nullptr); }

void rethrow_exception(exception_ptr error) {
    __simt_begin_handling(error._exception);
    struct Handling {
        ~Handling() { __simt_end_catch(); }
    } handling;
    throw;
}

template <typename E> exception_ptr make_exception_ptr(E error) {
    try {
        throw error;
    } catch (...) {
        return current_exception();
    }
}

class system_error : public runtime_error {
    struct _Code {
        int number;
        int value() const { return number; }
    } _code;

  public:
    system_error(int number, const char *text) : runtime_error(text), _code{number} {}
    _Code code() const { return _code; }
};

}
