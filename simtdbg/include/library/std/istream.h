// <istream>.
namespace std {

class istream : public ios_base {
    streamsize _count = 0;

    bool _take(int wanted) { return _look() == wanted && _buffer->sbumpc() >= 0; }

    template <typename T> istream &_integer(T &value, unsigned long most, bool is_signed) {
        if (!_begin(true)) return *this;
        bool negative = _take('-'), seen = false, overflows = false;
        if (!negative) _take('+');
        unsigned long base = _base(), magnitude = 0, limit = most + (negative && is_signed);
        if ((base == 16 || !(_flags & basefield)) && (seen = _take('0'))) {  // without a base, C's prefixes
            if (_take('x') || _take('X')) base = 16, seen = false;
            else if (base != 16) base = 8;
        }
        for (int c; isxdigit(c = _look()); seen = true) {
            unsigned long digit = c <= '9' ? c - '0' : (c | 32) - 'a' + 10;
            if (digit >= base) break;
            overflows |= magnitude > (limit - digit) / base;
            magnitude = magnitude * base + digit;
            _buffer->sbumpc();
        }
        if (overflows) magnitude = limit, negative &= is_signed;
        if (overflows || !seen) setstate(failbit);
        value = (T)(negative ? -magnitude : magnitude);
        return *this;
    }

    template <typename T> istream &_real(T &value, T (*parse)(const char *, char **), T most) {
        if (!_begin(true)) return *this;
        string text;
        bool point = false, exponent = false, digits = false;
        for (int c, before = 'e';; before = c | 32) {
            c = _look();
            if (isdigit(c)) digits = true;
            else if (c == '.' && !point && !exponent) point = true;
            else if ((c | 32) == 'e' && digits && !exponent) exponent = true;
            else if ((c != '+' && c != '-') || before != 'e') break;
            text.push_back(_buffer->sbumpc());
        }
        char *rest;
        value = parse(text.c_str(), &rest);
        if (!digits || *rest) value = 0, setstate(failbit);
        else if (value > most || value < -most) value = value > 0 ? most : -most, setstate(failbit);
        return *this;
    }

  public:
    constexpr explicit istream(streambuf *buffer, ostream *tied = nullptr, int flags = 0)
        : ios_base(buffer, tied, flags) {}

    int _look() {
        int c = _buffer->sgetc();
        if (c < 0) setstate(eofbit);
        return c;
    }

    void _skip_spaces() {
        while (isspace(_look())) _buffer->sbumpc();
    }

    // Whether reading may begin.
    bool _begin(bool formatted) {
        if (good() && formatted && _flags & skipws) _skip_spaces();
        if (!good()) setstate(failbit);
        return good();
    }

#define INTEGER(T, most, is_signed) \
    istream &operator>>(T &value) { return _integer(value, most, is_signed); }

    INTEGER(short, SHRT_MAX, true)
    INTEGER(unsigned short, USHRT_MAX, false)
    INTEGER(int, INT_MAX, true)
    INTEGER(unsigned, UINT_MAX, false)
    INTEGER(long, LONG_MAX, true)
    INTEGER(unsigned long, ULONG_MAX, false)
    INTEGER(long long, LONG_MAX, true)
    INTEGER(unsigned long long, ULONG_MAX, false)

    istream &operator>>(float &value) { return _real(value, strtof, numeric_limits<float>::max()); }
    istream &operator>>(double &value) { return _real(value, strtod, numeric_limits<double>::max()); }
    istream &operator>>(char &c) { return _begin(true) ? get(c) : *this; }
    istream &operator>>(signed char &c) { return *this >> (char &)c; }
    istream &operator>>(unsigned char &c) { return *this >> (char &)c; }
    istream &operator>>(istream &(*manipulator)(istream &)) { return manipulator(*this); }
    istream &operator>>(ios_base &(*manipulator)(ios_base &)) { return manipulator(*this), *this; }
    istream &operator>>(__setting setting) { return setting.apply(*this), *this; }

    istream &operator>>(bool &value) {
        if (!_begin(true)) return *this;
        long number = 0;
        if (_flags & boolalpha) {
            const char *word = (number = _look() == 't') ? "true" : "false";
            while (*word && _take(*word)) word++;
            if (*word) number = 0, setstate(failbit);
        } else if (*this >> number && number != (number & 1)) {
            setstate(failbit);
        }
        value = number;
        return *this;
    }

    istream &operator>>(string &word) {
        if (!_begin(true)) return *this;
        word.clear();
        size_t most = _width > 0 ? width(0) : string::npos;
        for (int c; word.size() < most && (c = _look()) >= 0 && !isspace(c);)
            word.push_back(_buffer->sbumpc());
        if (word.empty()) setstate(failbit);
        return *this;
    }

    istream &operator>>(char *to) {
        string word;
        if (_width > 1) _width--;
        if (*this >> word) __simt_copy(to, word.c_str(), word.size() + 1);
        return *this;
    }

    streamsize gcount() const { return _count; }
    int peek() { return _count = 0, _begin(false) ? _look() : -1; }

    int get() {
        int c = _begin(false) ? _buffer->sbumpc() : -1;
        if (c < 0 && good()) setstate(eofbit | failbit);
        _count = c >= 0;
        return c;
    }

    istream &get(char &to) {
        int c = get();
        if (c >= 0) to = c;
        return *this;
    }

    istream &get(char *to, streamsize room, char delimiter = '\n') {
        _count = 0;
        if (_begin(false))
            for (int c; (c = _look()) >= 0 && c != (unsigned char)delimiter && _count + 1 < room;)
                to[_count++] = _buffer->sbumpc();
        if (room > 0) to[_count] = 0;
        if (!_count) setstate(failbit);
        return *this;
    }

    istream &getline(char *to, streamsize room, char delimiter = '\n') {
        bool was_good = good();
        get(to, room, delimiter);
        if (!was_good || eof()) return *this;
        if (_take((unsigned char)delimiter)) _count++, clear();
        else setstate(failbit);
        return *this;
    }

    istream &ignore(streamsize most = 1, int delimiter = -1) {
        _count = 0;
        if (!_begin(false)) return *this;
        while (_count < most && _look() >= 0 && (_count++, _buffer->sbumpc() != delimiter)) {
        }
        return *this;
    }

    istream &read(char *to, streamsize count) {
        _count = 0;
        if (_begin(false) && (_count = _buffer->sgetn(to, count)) < count) setstate(eofbit | failbit);
        return *this;
    }

    istream &unget() {
        _count = 0;
        _state &= ~eofbit;
        if (_begin(false) && _buffer->sungetc() < 0) setstate(badbit);
        return *this;
    }

    istream &putback(char c) {
        _count = 0;
        _state &= ~eofbit;
        if (_begin(false) && _buffer->sputbackc(c) < 0) setstate(badbit);
        return *this;
    }

    streampos tellg() { return _begin(false) ? _buffer->_tell(_buffer->_get) : -1; }

    istream &seekg(streamoff offset, seekdir origin = beg) {
        _state &= ~eofbit;
        if (_begin(false) && !_buffer->_seek(offset, origin, _buffer->_get)) setstate(failbit);
        return *this;
    }
};

istream &ws(istream &stream) {
    if (stream._begin(false)) stream._skip_spaces();
    return stream;
}

istream &getline(istream &stream, string &line, char delimiter = '\n') {
    if (!stream._begin(false)) return stream;
    line.clear();
    int c;
    while ((c = stream._buffer->sbumpc()) >= 0 && c != (unsigned char)delimiter) line.push_back(c);
    if (c < 0) stream.setstate(line.empty() ? ios::eofbit | ios::failbit : ios::eofbit);
    return stream;
}

istream &getline(istream &&stream, string &line, char delimiter = '\n') {
    return getline(stream, line, delimiter);
}

// For a temporary stream.
template <typename Stream, typename T, typename = enable_if_t<__is_base_of(istream, Stream)>>
Stream &&operator>>(Stream &&stream, T &value) {
    static_cast<istream &>(stream) >> value;
    return static_cast<Stream &&>(stream);
}

streambuf __standard_input(stdin);
istream cin(&__standard_input, &cout);

template <typename T> class istream_iterator : public iterator<input_iterator_tag, T> {
    istream *_stream = nullptr;
    T _value = T();

  public:
    istream_iterator() {}
    istream_iterator(istream &stream) : _stream(&stream) { ++*this; }
    const T &operator*() const { return _value; }
    const T *operator->() const { return &_value; }
    bool operator==(const istream_iterator &other) const { return _stream == other._stream; }
    bool operator!=(const istream_iterator &other) const { return _stream != other._stream; }

    istream_iterator &operator++() {
        if (_stream && !(*_stream >> _value)) _stream = nullptr;
        return *this;
    }

    istream_iterator operator++(int) {
        istream_iterator old = *this;
        return ++*this, old;
    }
};

template <typename Character>
class istreambuf_iterator : public iterator<input_iterator_tag, Character, long, Character *, Character> {
    streambuf *_buffer;

    bool _at_end() const { return !_buffer || _buffer->sgetc() < 0; }

  public:
    istreambuf_iterator(streambuf *buffer = nullptr) : _buffer(buffer) {}
    istreambuf_iterator(istream &stream) : _buffer(stream.rdbuf()) {}
    Character operator*() const { return _buffer->sgetc(); }
    istreambuf_iterator &operator++() { return _buffer->sbumpc(), *this; }
    bool operator==(const istreambuf_iterator &other) const { return _at_end() == other._at_end(); }
    bool operator!=(const istreambuf_iterator &other) const { return _at_end() != other._at_end(); }
};

}
