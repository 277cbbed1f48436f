// <sstream> and <fstream>.
namespace std {

// A stream with a buffer of its own.
template <typename Stream> class __owning_stream : public Stream {
  protected:
    streambuf _own;

  public:
    __owning_stream() : Stream(&_own) {}
    __owning_stream(__owning_stream &&other) : Stream(&_own) { swap(other); }
    __owning_stream &operator=(__owning_stream &&other) { return swap(other), *this; }

    ~__owning_stream() {
        if (_own._file) fclose(_own._file);
        free(_own._data);
    }

    void swap(__owning_stream &other) {
        std::swap(_own, other._own);
        std::swap(this->_flags, other._flags), std::swap(this->_state, other._state);
        std::swap(this->_width, other._width), std::swap(this->_precision, other._precision);
        std::swap(this->_fill, other._fill), std::swap(this->_count, other._count);
    }
};

template <typename Stream> class __string_stream : public __owning_stream<Stream> {
    bool _appends = false;

  public:
    __string_stream() {}
    explicit __string_stream(int mode) : _appends(mode & (ios::ate | ios::app)) {}
    explicit __string_stream(const string &text, int mode = 0) : _appends(mode & (ios::ate | ios::app)) {
        str(text);
    }

    string str() const { return this->_own._size ? string(this->_own._data, this->_own._size) : string(); }

    void str(const string &text) {
        streambuf &buffer = this->_own;
        buffer._size = buffer._get = buffer._put = 0;
        buffer.sputn(text.data(), text.size());
        if (!_appends) buffer._put = 0;
    }
};

typedef __string_stream<istream> istringstream;
typedef __string_stream<ostream> ostringstream;
class stringstream : public __string_stream<ostream> {
  public:
    stringstream() {}
    explicit stringstream(int mode) : __string_stream<ostream>(mode) {}
    explicit stringstream(const string &text, int mode = 0) : __string_stream<ostream>(text, mode) {}
};

FILE *__open_file(const char *path, int mode) {
    bool reads = mode & ios::in;
    const char *how = mode & ios::app      ? (reads ? "a+" : "a")
                      : !(mode & ios::out) ? "r"
                      : !reads             ? "w"
                      : mode & ios::trunc  ? "w+"
                                           : "r+";
    FILE *file = fopen(path, how);
    if (file && mode & (ios::ate | ios::app)) fseek(file, 0, ios::end);
    return file;
}

// `always` is added to the mode that the program gives.
template <typename Stream, int usual, int always> class __file_stream : public __owning_stream<Stream> {
  public:
    __file_stream() {}
    explicit __file_stream(const char *path, int mode = usual) { open(path, mode); }
    explicit __file_stream(const string &path, int mode = usual) { open(path, mode); }

    bool is_open() const { return this->_own._file != nullptr; }
    void open(const string &path, int mode = usual) { open(path.c_str(), mode); }

    void open(const char *path, int mode = usual) {
        if (is_open() || !(this->_own._file = __open_file(path, mode | always)))
            return this->setstate(ios::failbit);
        this->_own._reads_ahead = true;
        this->_own._get = this->_own._size = 0;
        this->clear();
    }

    void close() {
        if (!is_open()) return this->setstate(ios::failbit);
        fclose(this->_own._file);
        this->_own._file = nullptr;
        this->_own._get = this->_own._size = 0;
    }
};

typedef __file_stream<istream, ios::in, ios::in> ifstream;
typedef __file_stream<ostream, ios::out, ios::out> ofstream;
typedef __file_stream<ostream, ios::in | ios::out, 0> fstream;

// There is one type of character.
#define ONLY_CHAR(name)                                                                                    \
    template <typename Character, typename Traits = char_traits<Character>,                                \
              typename Allocator = allocator<Character>>                                                   \
    using basic_##name = enable_if_t<__is_same(Character, char) && __is_same(Traits, char_traits<char>) && \
                                         __is_same(Allocator, allocator<char>), name>;

ONLY_CHAR(string)
ONLY_CHAR(string_view)
ONLY_CHAR(istream)
ONLY_CHAR(ostream)
ONLY_CHAR(ifstream)
ONLY_CHAR(ofstream)
ONLY_CHAR(stringstream)
ONLY_CHAR(ostringstream)

}
