// <string_view>.
namespace std {

class string_view {
    const char *_data;
    size_t _size;


  public:
    typedef char value_type;
    typedef size_t size_type;
    typedef ptrdiff_t difference_type;
    typedef char_traits<char> traits_type;
    typedef char &reference;
    typedef const char &const_reference;
    typedef char *pointer;
    typedef const char *const_pointer;
    typedef std::reverse_iterator<const char *> reverse_iterator, const_reverse_iterator;
    typedef const char *iterator;
    typedef const char *const_iterator;
    static constexpr size_t npos = ~0ul;

    constexpr string_view() : _data(nullptr), _size(0) {}
    constexpr string_view(const char *text) : _data(text), _size(char_traits<char>::length(text)) {}
    constexpr string_view(const char *text, size_t length) : _data(text), _size(length) {}
    string_view(const string &text) : _data(text.data()), _size(text.size()) {}
    string _copy() const { return string(_data, _size); }

    constexpr const char *data() const { return _data; }
    constexpr size_t size() const { return _size; }
    constexpr size_t length() const { return _size; }
    constexpr bool empty() const { return !_size; }
    constexpr const char *begin() const { return _data; }
    constexpr const char *end() const { return _data + _size; }
    constexpr const char &operator[](size_t i) const { return _data[i]; }
    constexpr const char &front() const { return _data[0]; }
    constexpr const char &back() const { return _data[_size - 1]; }
    constexpr void remove_prefix(size_t count) { _data += count, _size -= count; }
    constexpr void remove_suffix(size_t count) { _size -= count; }
    constexpr const char *cbegin() const { return begin(); }
    constexpr const char *cend() const { return end(); }
    reverse_iterator rbegin() const { return reverse_iterator(end()); }
    reverse_iterator rend() const { return reverse_iterator(begin()); }
    reverse_iterator crbegin() const { return rbegin(); }
    reverse_iterator crend() const { return rend(); }
    constexpr void swap(string_view &other) { std::swap(*this, other); }
    size_t copy(char *to, size_t count, size_t from = 0) const {
        return substr(from)._copy().copy(to, count);
    }
    constexpr const char &at(size_t i) const {
        const char *format = "%s: __pos (which is %zu) >= this->size() (which is %zu)";
        if (i >= _size) __throw_past_end(format, "basic_string_view::at", i, _size);
        return _data[i];
    }

    constexpr int compare(string_view other) const {
        for (size_t i = 0; i < _size && i < other._size; i++)
            if (_data[i] != other[i]) return (unsigned char)_data[i] - (unsigned char)other[i];
        return (int)(_size - other._size);
    }
    constexpr int compare(size_t from, size_t count, string_view other) const {
        return substr(from, count).compare(other);
    }

    template <typename Test> constexpr size_t _first(size_t from, Test test) const {
        for (; from <= _size; from++)
            if (test(from)) return from;
        return npos;
    }
    template <typename Test> constexpr size_t _last(size_t from, Test test) const {
        for (size_t at = (from < _size ? from : _size) + 1; at--;)
            if (test(at)) return at;
        return npos;
    }
    constexpr bool _has(char c) const { return std::find(begin(), end(), c) != end(); }


    constexpr string_view substr(size_t from = 0, size_t count = npos) const {
        if (from > _size) __throw_position("basic_string_view::substr", from, _size);
        return string_view(_data + from, count < _size - from ? count : _size - from);
    }

// `holds` is a condition on the position `i`.
#define SEARCH(name, scan, start, holds)                                                                \
    constexpr size_t name(string_view text, size_t from = start) const {                                \
        return scan(from, [&](size_t i) { return holds; });                                             \
    }                                                                                                   \
    constexpr size_t name(char c, size_t from = start) const { return name(string_view(&c, 1), from); } \
    constexpr size_t name(const char *text, size_t from, size_t length) const {                         \
        return name(string_view(text, length), from);                                                   \
    }
#define RELATION(op) \
    friend constexpr bool operator op(string_view a, string_view b) { return a.compare(b) op 0; }

    SEARCH(find, _first, 0, substr(i, text._size) == text)
    SEARCH(rfind, _last, npos, substr(i, text._size) == text)
    SEARCH(find_first_of, _first, 0, i < _size && text._has(_data[i]))
    SEARCH(find_first_not_of, _first, 0, i < _size && !text._has(_data[i]))
    SEARCH(find_last_of, _last, npos, i < _size && text._has(_data[i]))
    SEARCH(find_last_not_of, _last, npos, i < _size && !text._has(_data[i]))
    RELATION(==)
    RELATION(!=)
    RELATION(<)
    RELATION(>)
    RELATION(<=)
    RELATION(>=)

    friend ostream &operator<<(ostream &stream, string_view text) { return stream << text._copy(); }
};

template <> struct hash<string_view> {
    size_t operator()(string_view text) const { return __hash_bytes(text.data(), text.size()); }
};

inline namespace literals {
inline namespace string_view_literals {
constexpr string_view operator"" sv(const char *text, size_t length) { return string_view(text, length); }
}
}
}
