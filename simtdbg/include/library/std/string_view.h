// <string_view>.
namespace std {

class string_view {
    const char *_data;
    size_t _size;

    string _copy() const { return string(_data, _size); }

  public:
    typedef char value_type;
    typedef size_t size_type;
    typedef const char *iterator;
    typedef const char *const_iterator;
    static constexpr size_t npos = ~0ul;

    constexpr string_view() : _data(nullptr), _size(0) {}
    constexpr string_view(const char *text) : _data(text), _size(char_traits<char>::length(text)) {}
    constexpr string_view(const char *text, size_t length) : _data(text), _size(length) {}
    string_view(const string &text) : _data(text.data()), _size(text.size()) {}
    explicit operator string() const { return _copy(); }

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
    int compare(string_view other) const { return _copy().compare(other._copy()); }

    constexpr string_view substr(size_t from = 0, size_t count = npos) const {
        if (from > _size) __throw_position("basic_string_view::substr", from, _size);
        return string_view(_data + from, count < _size - from ? count : _size - from);
    }

#define SEARCH(name, start)                                                                               \
    size_t name(string_view text, size_t from = start) const { return _copy().name(text._copy(), from); } \
    size_t name(char c, size_t from = start) const { return name(string_view(&c, 1), from); }
#define RELATION(op) \
    friend bool operator op(string_view a, string_view b) { return a.compare(b) op 0; }

    SEARCH(find, 0)
    SEARCH(rfind, npos)
    SEARCH(find_first_of, 0)
    SEARCH(find_first_not_of, 0)
    SEARCH(find_last_of, npos)
    SEARCH(find_last_not_of, npos)
    RELATION(==)
    RELATION(!=)
    RELATION(<)
    RELATION(>)
    RELATION(<=)
    RELATION(>=)

    friend ostream &operator<<(ostream &stream, string_view text) { return stream << text._copy(); }
    friend string &operator+=(string &text, string_view more) { return text.append(more._data, more._size); }
};

}
