// <ostream> and <iostream>.
namespace std {

// It derives from `istream`, so that a stream for both ways needs no virtual base class.
class ostream : public istream {
    // `internal` padding goes after the first `prefix` characters.
    ostream &_field(const char *text, streamsize length, streamsize prefix = 0) {
        streamsize padding = width(0) - length;
        if (padding <= 0) return write(text, length);
        int adjustment = _flags & adjustfield;
        streamsize before = adjustment == left ? length : adjustment == internal ? prefix : 0;
        char *padded = (char *)malloc(length + padding); // one write, as each is a call to the runtime
        __simt_copy(padded, text, before);
        __simt_fill(padded + before, _fill, padding);
        __simt_copy(padded + before + padding, text + before, length - before);
        write(padded, length + padding);
        free(padded);
        return *this;
    }

    ostream &_digits(unsigned long value, char sign) {
        char text[24], *last = text + sizeof text, *at = last;
        unsigned long base = _base(), rest = value;
        do *--at = (_flags & uppercase ? "0123456789ABCDEF" : "0123456789abcdef")[rest % base];
        while (rest /= base);
        char *digits = at;
        if (sign) *--at = sign;
        if (_flags & showbase && value && base != 10) {
            if (base == 16) *--at = _flags & uppercase ? 'X' : 'x';
            *--at = '0';
        }
        return _field(at, last - at, base == 8 ? 0 : digits - at);
    }

    // Other bases than ten show the bits of the value's own type.
    ostream &_signed(long value, unsigned long bits) {
        if (_base() != 10) return _digits(bits, 0);
        return value < 0 ? _digits(-(unsigned long)value, '-') : _digits(value, _flags & showpos ? '+' : 0);
    }

  public:
    constexpr explicit ostream(streambuf *buffer, ostream *tied = nullptr, int flags = 0)
        : istream(buffer, tied, flags) {}

    ostream &write(const char *text, streamsize count) {
        if (good() && (!_buffer || _buffer->sputn(text, count) != count)) setstate(badbit);
        return *this;
    }

    ostream &put(char c) { return write(&c, 1); }
    streampos tellp() { return fail() ? (setstate(failbit), -1) : _buffer->_tell(_buffer->_put); }

    ostream &flush() {
        if (_buffer && _buffer->_file) fflush(_buffer->_file);
        return *this;
    }

    ostream &seekp(streamoff offset, seekdir origin = beg) {
        if (!fail() && !_buffer->_seek(offset, origin, _buffer->_put)) setstate(failbit);
        return *this;
    }

#define INTEGERS(base)                                                               \
    ostream &operator<<(base value) { return _signed(value, (unsigned base)value); } \
    ostream &operator<<(unsigned base value) { return _digits(value, 0); }

    INTEGERS(short)
    INTEGERS(int)
    INTEGERS(long)
    INTEGERS(long long)

    ostream &operator<<(char c) { return _field(&c, 1); }
    ostream &operator<<(signed char c) { return *this << (char)c; }
    ostream &operator<<(unsigned char c) { return *this << (char)c; }
    ostream &operator<<(bool value) {
        return _flags & boolalpha ? *this << (value ? "true" : "false") : *this << (int)value;
    }
    ostream &operator<<(float value) { return *this << (double)value; }
    ostream &operator<<(nullptr_t) { return *this << "nullptr"; }
    ostream &operator<<(const char *text) {
        return text ? _field(text, strlen(text)) : (setstate(badbit), *this);
    }
    ostream &operator<<(const unsigned char *text) { return *this << (const char *)text; }
    ostream &operator<<(const string &text) { return _field(text.data(), text.size()); }
    ostream &operator<<(ostream &(*manipulator)(ostream &)) { return manipulator(*this); }
    ostream &operator<<(ios_base &(*manipulator)(ios_base &)) { return manipulator(*this), *this; }
    ostream &operator<<(__setting setting) { return setting.apply(*this), *this; }

    ostream &operator<<(const void *pointer) {
        fmtflags old = setf(hex | showbase, basefield | showbase | uppercase);
        _digits((unsigned long)pointer, 0);
        return flags(old), *this;
    }

    ostream &operator<<(double value) { return _real(value); }
    ostream &operator<<(long double value) { return _real(value); }

    template <typename Real> ostream &_real(Real value) {
        const bool is_long = sizeof value > sizeof(double);
        int style = _flags & floatfield, digits = style == floatfield ? -1 : _precision < 0 ? 6 : _precision;
        char format[8], *at = format;
        *at++ = '%';
        if (_flags & showpos) *at++ = '+';
        if (_flags & showpoint) *at++ = '#';
        *at++ = '.';
        *at++ = '*';
        if (is_long) *at++ = 'L';
        *at++ =
            (_flags & uppercase ? "GfEA" : "gfea")[(style & fixed ? 1 : 0) + (style & scientific ? 2 : 0)];
        *at = 0;
        size_t room =
            digits + (is_long ? 4960 : 330); // the largest have 4,933 and 309 digits before the point
        char *text = (char *)malloc(room);
        int length = snprintf(text, room, format, digits, value);
        _field(text, length, *text == '-' || *text == '+');
        free(text);
        return *this;
    }

    ostream &operator<<(streambuf *source) {
        char block[256];
        streamsize total = 0;
        for (streamsize count; (count = source->sgetn(block, sizeof block)); total += count)
            write(block, count);
        if (!total) setstate(failbit);
        return *this;
    }
};

typedef ostream iostream;

// For a temporary stream.
template <typename Stream, typename T, typename = enable_if_t<__is_base_of(ostream, Stream)>>
Stream &&operator<<(Stream &&stream, const T &value) {
    static_cast<ostream &>(stream) << value;
    return static_cast<Stream &&>(stream);
}

string put_time(const tm *date, const char *format) {
    char text[1024];
    return string(text, strftime(text, sizeof text, format, date));
}

ostream &endl(ostream &stream) { return stream.put('\n').flush(); }
ostream &ends(ostream &stream) { return stream.put(0); }
ostream &flush(ostream &stream) { return stream.flush(); }

streambuf __standard_output(stdout);
streambuf __standard_error(stderr);
ostream cout(&__standard_output);
ostream cerr(&__standard_error, &cout, ios::unitbuf);
ostream clog(&__standard_error);

template <typename T> class ostream_iterator : public iterator<output_iterator_tag, void, void, void, void> {
    ostream *_stream;
    const char *_after;

  public:
    ostream_iterator(ostream &stream, const char *after = "") : _stream(&stream), _after(after) {}
    ostream_iterator &operator=(const T &value) { return *_stream << value << _after, *this; }
    ostream_iterator &operator*() { return *this; }
    ostream_iterator &operator++() { return *this; }
    ostream_iterator &operator++(int) { return *this; }
};

// `Text` is a constant view for output alone, or a reference to a string for input too.
template <typename Text> struct __quoted {
    Text text;
    char quote, escape;

    friend ostream &operator<<(ostream &stream, const __quoted &given) {
        string shown(1, given.quote);
        for (char c : given.text)
            shown.append(c == given.quote || c == given.escape, given.escape).push_back(c);
        return stream << shown + given.quote;
    }

    friend istream &operator>>(istream &stream, const __quoted &wanted) {
        char c;
        if (!(stream >> c)) return stream;
        if (c != wanted.quote) return stream.unget() >> wanted.text;
        wanted.text.clear();
        while (stream.get(c) && (c == wanted.escape ? bool(stream.get(c)) : c != wanted.quote))
            wanted.text += c;
        return stream;
    }
};

__quoted<string_view> quoted(string_view text, char quote = '"', char escape = '\\') {
    return {text, quote, escape};
}
__quoted<string &> quoted(string &text, char quote = '"', char escape = '\\') {
    return {text, quote, escape};
}
}
