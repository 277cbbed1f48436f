// <string>.
namespace std {

class string {
    char *_data = (char *)""; // ends in a zero, and is on the heap unless `_capacity` is 0
    size_t _size = 0, _capacity = 0;
    size_t : 64;  // so that it is as large as libstdc++'s

    size_t _checked(size_t position, const char *caller) const {
        if (position > _size) __throw_position(caller, position, _size);
        return position;
    }

    size_t _available(size_t position, size_t count) const {
        return count < _size - position ? count : _size - position;
    }

    void _take(char *data, size_t capacity) {
        if (_capacity) ::operator delete(_data);
        _data = data;
        _capacity = capacity;
    }

    // As in libstdc++, the capacity starts at 15 and at least doubles.
    size_t _grown(size_t size) const {
        return size <= capacity() ? capacity() : size > 2 * capacity() ? size : 2 * capacity();
    }

    void _move_to(size_t capacity) {
        if (capacity > LONG_MAX / 2) __throw_length_error("basic_string::_M_create");
        char *data = (char *)::operator new(capacity + 1);
        __simt_copy(data, _data, _size + 1);
        _take(data, capacity);
    }

    // For a constructor, which takes no more room than it needs.
    string &_start_with(size_t size) { return size > 15 ? _move_to(size) : void(), *this; }

    // Replaces `count` characters with `length` others, which may be this string's own.
    string &_splice(size_t position, size_t count, const char *text, size_t length) {
        size_t tail = _size - position - count, size = position + length + tail;
        if (size > _capacity || (tail && text >= _data && text < _data + _size)) {
            size_t capacity = _grown(size);
            char *data = (char *)::operator new(capacity + 1);
            __simt_copy(data, _data, position);
            __simt_copy(data + position, text, length);
            __simt_copy(data + position + length, _data + position + count, tail);
            _take(data, capacity);
        } else if (_capacity) {
            __simt_copy(_data + position + length, _data + position + count, tail);
            __simt_copy(_data + position, text, length);
        }
        _size = size;
        if (_capacity) _data[size] = 0;
        return *this;
    }

    static size_t _length_of(const char *text) {
        if (!text) __throw_logic_error("basic_string: construction from null is not valid");
        return strlen(text);
    }

    template <typename View>
    using _IfView = enable_if_t<__is_class(View) && !__is_base_of(string, View) &&
                                __is_convertible(const View &, string_view)>;

    bool _has(char c) const { return memchr(_data, c, _size) != nullptr; }

    size_t _first(const string &characters, size_t from, bool wanted) const {
        for (; from < _size; from++)
            if (characters._has(_data[from]) == wanted) return from;
        return npos;
    }

    size_t _last(const string &characters, size_t from, bool wanted) const {
        for (size_t at = from < _size ? from + 1 : _size; at--;)
            if (characters._has(_data[at]) == wanted) return at;
        return npos;
    }

  public:
    typedef char value_type;
    typedef size_t size_type;
    typedef ptrdiff_t difference_type;
    typedef char_traits<char> traits_type;
    typedef allocator<char> allocator_type;
    typedef char *pointer;
    typedef const char *const_pointer;
    typedef char &reference;
    typedef const char &const_reference;
    typedef __cursor<char> iterator;
    typedef __cursor<const char> const_iterator;
    typedef std::reverse_iterator<iterator> reverse_iterator;
    typedef std::reverse_iterator<const_iterator> const_reverse_iterator;
    static constexpr size_t npos = ~0ul;

    string() {}
    explicit string(const allocator<char> &) {}
    string(const char *text) : string(text, _length_of(text)) {}
    string(const char *text, size_t length) {
        if (length && !text) _length_of(text);
        _start_with(length).append(text, length);
    }
    string(size_t count, char c) { _start_with(count).append(count, c); }
    string(const string &other) : string(other._data, other._size) {}
    string(const string &other, size_t from, size_t count = npos)
        : string(other._data + from,
                 other._available(other._checked(from, "basic_string::basic_string"), count)) {}
    string(string &&other) { swap(other); }
    string(initializer_list<char> characters) : string(characters.begin(), characters.size()) {}
    template <typename View, typename = _IfView<View>>
    explicit string(const View &text) : string(string_view(text)._copy()) {}
    template <typename It, typename = __if_iterator<It>> string(It first, It last) {
        if constexpr (__can_repeat<It>) _start_with(std::distance(first, last));
        for (; first != last; ++first) push_back(*first);
    }
    ~string() { _take(nullptr, 0); }

    string &operator=(const string &other) { return assign(other._data, other._size); }
    string &operator=(const char *text) { return assign(text, strlen(text)); }
    string &operator=(initializer_list<char> characters) {
        return assign(characters.begin(), characters.size());
    }
    template <typename View, typename = enable_if_t<__is_same(View, string_view)>>
    string &operator=(View text) {
        return assign(text.data(), text.size());
    }
    string &operator=(char c) { return assign(&c, 1); }
    string &operator=(string &&other) {
        if (other._capacity > 15) swap(other);
        else if (this != &other) *this = other; // libstdc++ has no block to hand over
        return other.clear(), *this;
    }

    string &assign(const char *text, size_t length) { return _splice(0, _size, text, length); }
    string &assign(const string &other) { return *this = other; }
    string &assign(string &&other) { return *this = std::move(other); }
    string &assign(const char *text) { return *this = text; }
    string &assign(const string &other, size_t from, size_t count = npos) {
        other._checked(from, "basic_string::assign");
        return assign(other._data + from, other._available(from, count));
    }
    string &assign(size_t count, char c) { return clear(), append(count, c); }
    template <typename It, typename = __if_iterator<It>> string &assign(It first, It last) {
        return *this = static_cast<const string &>(string(first, last));
    }

    size_t size() const { return _size; }
    size_t length() const { return _size; }
    size_t capacity() const { return _capacity ? _capacity : 15; }
    size_t max_size() const { return LONG_MAX / 2; }
    allocator_type get_allocator() const { return {}; }
    bool empty() const { return !_size; }
    const char *c_str() const { return _data; }
    const char *data() const { return _data; }
    char *data() { return _data; }
    char &operator[](size_t i) { return _data[i]; }
    const char &operator[](size_t i) const { return _data[i]; }
    char &front() { return _data[0]; }
    const char &front() const { return _data[0]; }
    char &back() { return _data[_size - 1]; }
    const char &back() const { return _data[_size - 1]; }
    char &at(size_t i) { return _data[__checked_index("basic_string::at", i, _size)]; }
    const char &at(size_t i) const { return _data[__checked_index("basic_string::at", i, _size)]; }

    iterator begin() { return iterator(_data); }
    iterator end() { return iterator(_data + _size); }
    const_iterator begin() const { return const_iterator(_data); }
    const_iterator end() const { return const_iterator(_data + _size); }
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    reverse_iterator rbegin() { return reverse_iterator(end()); }
    reverse_iterator rend() { return reverse_iterator(begin()); }
    const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
    const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }

    const_reverse_iterator crbegin() const { return rbegin(); }
    const_reverse_iterator crend() const { return rend(); }

    void reserve(size_t size) {
        if (size > _capacity) _move_to(_grown(size));
    }

    void push_back(char c) {
        if (_size == _capacity) reserve(_size + 1);
        _data[_size] = c;
        _data[++_size] = 0;
    }

    string &append(size_t count, char c) {
        if (!count) return *this;
        if (count > max_size()) __throw_length_error("basic_string::_M_replace_aux");
        reserve(_size + count);
        __simt_fill(_data + _size, c, count);
        _data[_size += count] = 0;
        return *this;
    }

    string &append(const char *text, size_t length) { return _splice(_size, 0, text, length); }
    string &append(const char *text) { return append(text, strlen(text)); }
    string &append(const string &other) { return append(other._data, other._size); }
    string &append(const string &other, size_t from, size_t count = npos) {
        other._checked(from, "basic_string::append");
        return append(other._data + from, other._available(from, count));
    }
    template <typename It, typename = __if_iterator<It>> string &append(It first, It last) {
        return append(string(first, last));
    }
    string &operator+=(const string &other) { return append(other); }
    string &operator+=(const char *text) { return append(text); }
    string &operator+=(char c) { return push_back(c), *this; }

    string &replace(size_t from, size_t count, const string &other) {
        _checked(from, "basic_string::replace");
        return _splice(from, _available(from, count), other._data, other._size);
    }
    string &replace(size_t from, size_t count, size_t length, char c) {
        return replace(from, count, string(length, c));
    }
    string &replace(const_iterator first, const_iterator last, const string &other) {
        return replace(first - begin(), last - first, other);
    }
    string &replace(size_t from, size_t count, const char *text, size_t length) {
        return replace(from, count, string(text, length));
    }
    string &replace(size_t from, size_t count, const string &other, size_t start, size_t length = npos) {
        return replace(from, count, other.substr(start, length));
    }
    string &replace(const_iterator first, const_iterator last, const char *text, size_t length) {
        return replace(first, last, string(text, length));
    }
    string &replace(const_iterator first, const_iterator last, size_t length, char c) {
        return replace(first, last, string(length, c));
    }
    template <typename It, typename = __if_iterator<It>>
    string &replace(const_iterator first, const_iterator last, It start, It end) {
        return replace(first, last, string(start, end));
    }

    string &insert(size_t at, const string &other) { return replace(at, 0, other); }
    string &insert(size_t at, const string &other, size_t from, size_t count = npos) {
        return insert(at, other.substr(from, count));
    }
    iterator insert(const_iterator at, initializer_list<char> characters) {
        return insert(at, characters.begin(), characters.end());
    }

#define WITH_VIEW template <typename View, typename = _IfView<View>>
    WITH_VIEW string &assign(const View &text) { return assign(string(text)); }
    WITH_VIEW string &append(const View &text) { return append(string(text)); }
    WITH_VIEW string &operator+=(const View &text) { return append(string(text)); }
    WITH_VIEW string &insert(size_t at, const View &text) { return insert(at, string(text)); }
    WITH_VIEW string &replace(size_t from, size_t count, const View &text) {
        return replace(from, count, string(text));
    }
    WITH_VIEW int compare(const View &text) const { return compare(string(text)); }
    string &insert(size_t at, size_t count, char c) { return replace(at, 0, count, c); }
    string &insert(size_t at, const char *text, size_t length) { return insert(at, string(text, length)); }
    template <typename It, typename = __if_iterator<It>>
    iterator insert(const_iterator at, It first, It last) {
        size_t position = at - begin();
        return insert(position, string(first, last)).begin() + position;
    }
    iterator insert(const_iterator at, char c) { return insert(at, 1, c); }
    iterator insert(const_iterator at, size_t count, char c) {
        size_t position = at - begin();
        return replace(position, 0, count, c).begin() + position;
    }

    string &erase(size_t from = 0, size_t count = npos) {
        _checked(from, "basic_string::erase");
        return _splice(from, _available(from, count), "", 0);
    }
    iterator erase(const_iterator at) { return erase(at, at + 1); }
    iterator erase(const_iterator first, const_iterator last) {
        size_t position = first - begin();
        return erase(position, last - first).begin() + position;
    }

    void clear() { assign("", 0); }
    void pop_back() { _data[--_size] = 0; }
    void shrink_to_fit() { string(*this).swap(*this); }
    void resize(size_t size, char c = 0) { size > _size ? append(size - _size, c) : erase(size); }

    void swap(string &other) {
        std::swap(_data, other._data);
        std::swap(_size, other._size);
        std::swap(_capacity, other._capacity);
    }

    string substr(size_t from = 0, size_t count = npos) const {
        _checked(from, "basic_string::substr");
        return string(_data + from, _available(from, count));
    }

    size_t copy(char *to, size_t count, size_t from = 0) const {
        count = _available(_checked(from, "basic_string::copy"), count);
        __simt_copy(to, _data + from, count);
        return count;
    }

    int compare(const string &other) const {
        int order = memcmp(_data, other._data, _available(0, other._size));
        return order ? order : (int)(_size - other._size);
    }
    int compare(size_t from, size_t count, const string &other) const {
        return substr(_checked(from, "basic_string::compare"), count).compare(other);
    }
    int compare(size_t from, size_t count, const string &other, size_t start, size_t length = npos) const {
        return compare(from, count, other.substr(start, length));
    }

    int compare(size_t from, size_t count, const char *text, size_t length) const {
        return compare(from, count, string(text, length));
    }

    size_t find(const string &part, size_t from = 0) const {
        for (; from <= _size && part._size <= _size - from; from++)
            if (!memcmp(_data + from, part._data, part._size)) return from;
        return npos;
    }

    size_t find(char c, size_t from = 0) const {
        for (; from < _size; from++)
            if (_data[from] == c) return from;
        return npos;
    }

    size_t rfind(const string &part, size_t from = npos) const {
        if (part._size > _size) return npos;
        for (size_t at = _available(part._size, from) + 1; at--;)
            if (!memcmp(_data + at, part._data, part._size)) return at;
        return npos;
    }
    size_t rfind(char c, size_t from = npos) const { return find_last_of(c, from); }

#define OTHER_FORMS(name, start)                                      \
    size_t name(const char *text, size_t from, size_t length) const { \
        return name(string(text, length), from);                      \
    }                                                                 \
    WITH_VIEW size_t name(const View &text, size_t from = start) const { return name(string(text), from); }
    OTHER_FORMS(find, 0)
    OTHER_FORMS(rfind, npos)

#define FIND_AMONG(name, search, start, wanted)                        \
    OTHER_FORMS(name, start)                                           \
    size_t name(const string &characters, size_t from = start) const { \
        return search(characters, from, wanted);                       \
    }                                                                  \
    size_t name(char c, size_t from = start) const { return search(string(1, c), from, wanted); }

    FIND_AMONG(find_first_of, _first, 0, true)
    FIND_AMONG(find_first_not_of, _first, 0, false)
    FIND_AMONG(find_last_of, _last, npos, true)
    FIND_AMONG(find_last_not_of, _last, npos, false)
};

template <typename Character> struct char_traits {
    typedef Character char_type;
    typedef int int_type;
    static constexpr int eof() { return -1; }
    static constexpr int not_eof(int c) { return c == eof() ? 0 : c; }
    static constexpr int to_int_type(Character c) { return (make_unsigned_t<Character>)c; }
    static constexpr Character to_char_type(int c) { return c; }
    static constexpr bool eq_int_type(int a, int b) { return a == b; }
    static constexpr bool eq(Character a, Character b) { return a == b; }
    static constexpr bool lt(Character a, Character b) { return to_int_type(a) < to_int_type(b); }
    static constexpr int compare(const Character *a, const Character *b, size_t count) {
        for (size_t i = 0; i < count; i++)
            if (a[i] != b[i]) return lt(a[i], b[i]) ? -1 : 1;
        return 0;
    }

    static constexpr size_t length(const Character *text) {
        size_t count = 0;
        while (text[count]) count++;
        return count;
    }
};

inline namespace literals {
inline namespace string_literals {
string operator"" s(const char *text, size_t length) { return string(text, length); }
}
}

// Templates, as in the standard, so that nothing is turned into a string just to be added or compared.
template <typename S> using __if_string = enable_if_t<__is_base_of(string, S)>;

#define CONCATENATE(Left, Right, start)                                                  \
    template <typename S, typename = __if_string<S>> string operator+(Left a, Right b) { \
        string sum start;                                                                \
        sum += b;                                                                        \
        return sum;                                                                      \
    }

CONCATENATE(const S &, const string &, (a))
CONCATENATE(const S &, const char *, (a))
CONCATENATE(const S &, char, (a))
CONCATENATE(const char *, const S &, (a))
CONCATENATE(char, const S &, (1, a))

#define RELATION(op)                                                                                 \
    template <typename S, typename = __if_string<S>> bool operator op(const S &a, const string &b) { \
        return a.compare(b) op 0;                                                                    \
    }                                                                                                \
    template <typename S, typename = __if_string<S>> bool operator op(const char *a, const S &b) {   \
        return 0 op b.compare(a);                                                                    \
    }

RELATION(==)
RELATION(!=)
RELATION(<)
RELATION(>)
RELATION(<=)
RELATION(>=)

void swap(string &a, string &b) { a.swap(b); }

template <> struct hash<string> {
    size_t operator()(const string &text) const { return __hash_bytes(text.data(), text.size()); }
};

#define TO_STRING(T, format)                                             \
    string to_string(T value) {                                          \
        char text[320];                                                  \
        return string(text, snprintf(text, sizeof text, format, value)); \
    }

TO_STRING(int, "%d")
TO_STRING(unsigned, "%u")
TO_STRING(long, "%ld")
TO_STRING(unsigned long, "%lu")
TO_STRING(long long, "%lld")
TO_STRING(unsigned long long, "%llu")
TO_STRING(float, "%f")
TO_STRING(double, "%f")

// The body of `stoi` and its kin. `parse` reads `start` and sets `end`.
#define PARSE(T, name, parse)                                                              \
    {                                                                                      \
        const char *start = text.c_str();                                                  \
        char *end;                                                                         \
        int before = exchange(errno, 0);                                                   \
        auto value = parse;                                                                \
        if (end == start) __throw_invalid_argument(#name);                                 \
        if (errno || (is_integral_v<T> && value != (T)value)) __throw_out_of_range(#name); \
        errno = before;                                                                    \
        if (used) *used = end - start;                                                     \
        return value;                                                                      \
    }
#define TO_INTEGER(T, name, parser)                                   \
    T name(const string &text, size_t *used = nullptr, int base = 10) \
        PARSE(T, name, parser(start, &end, base))
#define TO_REAL(T, name, parser) \
    T name(const string &text, size_t *used = nullptr) PARSE(T, name, parser(start, &end))

TO_INTEGER(int, stoi, strtol)
TO_INTEGER(long, stol, strtol)
TO_INTEGER(long long, stoll, strtoll)
TO_INTEGER(unsigned long, stoul, strtoul)
TO_INTEGER(unsigned long long, stoull, strtoull)
TO_REAL(float, stof, strtof)
TO_REAL(double, stod, strtod)

}
