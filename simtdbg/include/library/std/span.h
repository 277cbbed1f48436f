// C++20's <span>.
namespace std {
constexpr size_t dynamic_extent = -1;

template <typename T, size_t N = dynamic_extent> class span {
    T *_data = nullptr;
    size_t _size = 0;

    template <typename U> using _IfElement = enable_if_t<__is_same(U, T) || __is_same(const U, T)>;
    template <typename Range>
    using _IfRange = _IfElement<remove_pointer_t<decltype(std::data(declval<Range &>()))>>;

  public:
    typedef T element_type;
    typedef remove_cv_t<T> value_type;
    typedef size_t size_type;
    typedef ptrdiff_t difference_type;
    typedef T *pointer;
    typedef const T *const_pointer;
    typedef T &reference;
    typedef const T &const_reference;
    typedef __cursor<T> iterator;
    typedef std::reverse_iterator<iterator> reverse_iterator;
    static constexpr size_t extent = N;

    constexpr span() {}
    constexpr span(T *first, size_t size) : _data(first), _size(size) {}
    constexpr span(iterator first, size_t size) : span(first.base(), size) {}
    template <typename It, typename = __if_iterator<It>>
    constexpr span(It first, It last) : span(first, last - first) {}
    template <typename Range, typename = _IfRange<Range>>
    constexpr span(Range &&range) : span(std::data(range), std::size(range)) {}

    constexpr T *data() const { return _data; }
    constexpr size_t size() const { return _size; }
    constexpr size_t size_bytes() const { return _size * sizeof(T); }
    constexpr bool empty() const { return !_size; }
    constexpr T &operator[](size_t i) const { return _data[i]; }
    constexpr T &front() const { return _data[0]; }
    constexpr T &back() const { return _data[_size - 1]; }
    constexpr iterator begin() const { return iterator(_data); }
    constexpr iterator end() const { return iterator(_data + _size); }
    constexpr reverse_iterator rbegin() const { return reverse_iterator(end()); }
    constexpr reverse_iterator rend() const { return reverse_iterator(begin()); }

    constexpr span<T> first(size_t count) const { return {_data, count}; }
    constexpr span<T> last(size_t count) const { return {_data + _size - count, count}; }
    constexpr span<T> subspan(size_t from, size_t count = dynamic_extent) const {
        return {_data + from, count == dynamic_extent ? _size - from : count};
    }
    template <size_t count> constexpr span<T, count> first() const { return first(count); }
    template <size_t count> constexpr span<T, count> last() const { return last(count); }
    template <size_t from, size_t count = dynamic_extent> constexpr auto subspan() const {
        return span < T,
               count == dynamic_extent && N != dynamic_extent ? N - from : count > (subspan(from, count));
    }
};

template <typename T, size_t N> span(T (&)[N]) -> span<T, N>;
template <typename T, size_t N> span(array<T, N> &) -> span<T, N>;
template <typename T, size_t N> span(const array<T, N> &) -> span<const T, N>;
template <typename It, typename End> span(It, End) -> span<remove_reference_t<decltype(*declval<It>())>>;
template <typename Range> span(Range &&) -> span<remove_pointer_t<decltype(declval<Range &>().data())>>;

#define AS_BYTES(name, Byte)                                                        \
    template <typename T, size_t N>                                                 \
    span<Byte, N == dynamic_extent ? N : N * sizeof(T)> name(span<T, N> elements) { \
        return {(Byte *)elements.data(), elements.size_bytes()};                    \
    }
AS_BYTES(as_bytes, const byte)
AS_BYTES(as_writable_bytes, byte)
}
