// What input and output streams share: where the characters are, and the state of a stream.
namespace std {

typedef long streamsize;
typedef long streamoff;
typedef long streampos;

// A file, or text in memory. Unlike the standard's it has no virtual functions to override.
class streambuf final {
  public:
    FILE *_file;
    bool _reads_ahead = false; // not from standard input, which `scanf` shares
    char *_data = nullptr;     // the text, or what was read ahead
    size_t _size = 0, _capacity = 0, _get = 0, _put = 0;

    constexpr explicit streambuf(FILE *file = nullptr) : _file(file) {}

    void _reserve(size_t size) {
        if (size > _capacity) _data = (char *)realloc(_data, _capacity = 2 * size);
    }

    void _drop_read_ahead() {
        if (_get < _size) fseek(_file, _get - _size, 1);
        _get = _size = 0;
    }

    int _underflow() {
        if (!_file) return -1;
        if (!_reads_ahead) return ungetc(fgetc(_file), _file);
        _reserve(4096);
        _get = 0;
        _size = fread(_data, 1, _capacity, _file);
        return _size ? (unsigned char)_data[0] : -1;
    }

    int sgetc() { return _get < _size ? (unsigned char)_data[_get] : _underflow(); }

    int sbumpc() {
        if (_file && !_reads_ahead) return fgetc(_file);
        int c = sgetc();
        _get += c >= 0;
        return c;
    }

    int sputbackc(char c) {
        if (_file && !_reads_ahead) return ungetc((unsigned char)c, _file);
        return sungetc();
    }

    int sungetc() {
        if (_get) return (unsigned char)_data[--_get];
        return _file && _seek(-1, 1, _get) ? sgetc() : -1;
    }

    streamsize sgetn(char *to, streamsize count) {
        if (_file) return _drop_read_ahead(), fread(to, 1, count, _file);
        if (count > _size - _get) count = _size - _get;
        if (count) __simt_copy(to, _data + _get, count);
        _get += count;
        return count;
    }

    streamsize sputn(const char *text, streamsize count) {
        if (!count) return 0;
        if (_file) return _drop_read_ahead(), fwrite(text, 1, count, _file);
        _reserve(_put + count);
        __simt_copy(_data + _put, text, count);
        _put += count;
        if (_put > _size) _size = _put;
        return count;
    }

    // `cursor` is `_get` or `_put`. A file has one position for both.
    long _tell(size_t cursor) { return _file ? ftell(_file) - (_size - _get) : cursor; }

    bool _seek(long offset, int origin, size_t &cursor) {
        if (_file) return _drop_read_ahead(), fseek(_file, offset, origin) == 0;
        size_t position = offset + (origin == 0 ? 0 : origin == 1 ? cursor : _size);
        if (position <= _size) cursor = position;
        return position <= _size;
    }
};

struct __stream_failure : runtime_error {
    explicit __stream_failure(const string &text) : runtime_error(text + ": iostream error") {}
};

void __throw_stream_failure() { throw __stream_failure("basic_ios::clear"); }

class ios_base {
  public:
    typedef char char_type;
    typedef int int_type;
    typedef long pos_type, off_type;
    typedef char_traits<char> traits_type;
    typedef int fmtflags;
    typedef int iostate;
    typedef int openmode;
    typedef int seekdir;
    typedef __stream_failure failure;

    static constexpr int boolalpha = 1, dec = 2, fixed = 4, hex = 8, internal = 16, left = 32, oct = 64,
                         right = 128;
    static constexpr int scientific = 256, showbase = 512, showpoint = 1024, showpos = 2048, skipws = 4096;
    static constexpr int unitbuf = 8192, uppercase = 16384;
    static constexpr int adjustfield = left | right | internal, basefield = dec | oct | hex,
                         floatfield = fixed | scientific;
    static constexpr int goodbit = 0, badbit = 1, eofbit = 2, failbit = 4;
    static constexpr int app = 1, ate = 2, binary = 4, in = 8, out = 16, trunc = 32;
    static constexpr int beg = 0, cur = 1, end = 2;

    streambuf *_buffer;
    int _flags, _state;
    streamsize _width = 0, _precision = 6;
    char _fill = ' ';
    int _exceptions = 0;
    void (*_throw)() = nullptr; // a pointer, so that only a program that asks for exceptions contains them

    ostream *_tied;

    constexpr explicit ios_base(streambuf *buffer, ostream *tied = nullptr, int flags = 0)
        : _buffer(buffer), _flags(skipws | dec | flags), _state(buffer ? goodbit : badbit), _tied(tied) {}
    ios_base(const ios_base &) = delete;

    static bool sync_with_stdio(bool = true) { return true; }

#define PROPERTY(T, name, member)     \
    T name() const { return member; } \
    T name(T value) {                 \
        T old = member;               \
        member = value;               \
        return old;                   \
    }

    PROPERTY(fmtflags, flags, _flags)
    PROPERTY(streamsize, width, _width)
    PROPERTY(streamsize, precision, _precision)
    PROPERTY(char, fill, _fill)
    PROPERTY(ostream *, tie, _tied) // only recorded, since nothing is buffered

    streambuf *rdbuf() const { return _buffer; }
    streambuf *rdbuf(streambuf *buffer) { return buffer = std::exchange(_buffer, buffer), clear(), buffer; }
    char widen(char c) const { return c; }
    char narrow(char c, char) const { return c; }

    fmtflags setf(fmtflags set) { return flags(_flags | set); }
    fmtflags setf(fmtflags set, fmtflags field) { return flags((_flags & ~field) | (set & field)); }
    void unsetf(fmtflags cleared) { _flags &= ~cleared; }

    ios_base &copyfmt(const ios_base &other) {
        _flags = other._flags, _width = other._width, _precision = other._precision, _fill = other._fill;
        _tied = other._tied, _exceptions = other._exceptions, _throw = other._throw;
        return clear(_state), *this;
    }

    iostate rdstate() const { return _state; }
    void setstate(iostate state) { clear(_state | state); }

    void clear(iostate state = goodbit) {
        _state = _buffer ? state : state | badbit;
        if (_state & _exceptions) _throw();
    }

    iostate exceptions() const { return _exceptions; }

    void exceptions(iostate states) {
        _exceptions = states;
        _throw = __throw_stream_failure;
        clear(_state);
    }

    bool good() const { return !_state; }
    bool eof() const { return _state & eofbit; }
    bool bad() const { return _state & badbit; }
    bool fail() const { return _state & (badbit | failbit); }
    bool operator!() const { return fail(); }
    explicit operator bool() const { return !fail(); }

    int _base() const { return (_flags & basefield) == hex ? 16 : (_flags & basefield) == oct ? 8 : 10; }
};

typedef ios_base ios;

#define CHOICE(name, value, field) \
    ios_base &name(ios_base &stream) { return stream.setf(value, ios_base::field), stream; }
#define OPTION(name, field) CHOICE(name, ios_base::name, field)
#define SWITCH(name)   \
    OPTION(name, name) \
    CHOICE(no##name, 0, name)

OPTION(dec, basefield)
OPTION(hex, basefield)
OPTION(oct, basefield)
OPTION(left, adjustfield)
OPTION(right, adjustfield)
OPTION(internal, adjustfield)
OPTION(fixed, floatfield)
OPTION(scientific, floatfield)
CHOICE(hexfloat, ios_base::floatfield, floatfield)
CHOICE(defaultfloat, 0, floatfield)
SWITCH(boolalpha)
SWITCH(showbase)
SWITCH(showpoint)
SWITCH(showpos)
SWITCH(skipws)
SWITCH(unitbuf)
SWITCH(uppercase)

// What the manipulators of <iomanip> give.
struct __setting {
    enum Kind { WIDTH, PRECISION, FILL, BASE, SET, RESET } kind;
    int value;

    void apply(ios_base &stream) const {
        if (kind == WIDTH) stream._width = value;
        else if (kind == PRECISION) stream._precision = value;
        else if (kind == FILL) stream._fill = value;
        else if (kind == BASE)
            stream.setf(value == 16   ? ios::hex
                        : value == 8  ? ios::oct
                        : value == 10 ? ios::dec
                                      : 0,
                        ios::basefield);
        else stream.setf(kind == SET ? value : 0, value);
    }
};

__setting setw(int width) { return {__setting::WIDTH, width}; }
__setting setprecision(int digits) { return {__setting::PRECISION, digits}; }
__setting setfill(char c) { return {__setting::FILL, c}; }
__setting setbase(int base) { return {__setting::BASE, base}; }
__setting setiosflags(int flags) { return {__setting::SET, flags}; }
__setting resetiosflags(int flags) { return {__setting::RESET, flags}; }

}
