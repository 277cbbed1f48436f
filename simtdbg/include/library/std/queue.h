// <deque>, <queue> and <stack>.
namespace std {

// Moves through an array of pointers, and gives what they point to.
template <typename T>
struct __indirect : iterator<random_access_iterator_tag, remove_const_t<T>, ptrdiff_t, T *, T &> {
    T *const *_at;

    explicit __indirect(T *const *at = nullptr) : _at(at) {}
    template <typename U, typename = enable_if_t<__is_same(const U, T)>>
    __indirect(const __indirect<U> &other) : _at(other._at) {}

    T &operator*() const { return **_at; }
    T *operator->() const { return *_at; }
    T &operator[](ptrdiff_t i) const { return *_at[i]; }
    __indirect &operator++() { return ++_at, *this; }
    __indirect &operator--() { return --_at, *this; }
    __indirect operator++(int) { return __indirect(_at++); }
    __indirect operator--(int) { return __indirect(_at--); }
    __indirect &operator+=(ptrdiff_t count) { return _at += count, *this; }
    __indirect &operator-=(ptrdiff_t count) { return _at -= count, *this; }
    friend __indirect operator+(ptrdiff_t count, const __indirect &at) { return at + count; }
    __indirect operator+(ptrdiff_t count) const { return __indirect(_at + count); }
    __indirect operator-(ptrdiff_t count) const { return __indirect(_at - count); }
    template <typename U> ptrdiff_t operator-(const __indirect<U> &other) const {
        return _at - (T *const *)other._at;
    }
    template <typename U> bool operator==(const __indirect<U> &other) const {
        return _at == (T *const *)other._at;
    }
    template <typename U> bool operator!=(const __indirect<U> &other) const {
        return _at != (T *const *)other._at;
    }
    template <typename U> bool operator<(const __indirect<U> &other) const {
        return _at < (T *const *)other._at;
    }
    template <typename U> bool operator>(const __indirect<U> &other) const {
        return _at > (T *const *)other._at;
    }
    template <typename U> bool operator<=(const __indirect<U> &other) const {
        return _at <= (T *const *)other._at;
    }
    template <typename U> bool operator>=(const __indirect<U> &other) const {
        return _at >= (T *const *)other._at;
    }
};

// Each element is allocated by itself, since references to them must survive growth at either end.
template <typename T> class deque : public __compares_elements<deque<T>> {
    vector<T *> _slots;
    size_t _first = 0; // the slots before it are free

  public:
    typedef T value_type;
    typedef size_t size_type;
    typedef __indirect<T> iterator;
    typedef __indirect<const T> const_iterator;
    typedef std::reverse_iterator<iterator> reverse_iterator;
    typedef std::reverse_iterator<const_iterator> const_reverse_iterator;
    typedef ptrdiff_t difference_type;
    typedef T &reference;
    typedef const T &const_reference;
    typedef T *pointer;
    typedef const T *const_pointer;
    typedef allocator<T> allocator_type;

    deque() {}
    deque(deque &&other) { swap(other); }
    deque(const deque &other) : deque(other.begin(), other.end()) {}
    deque(initializer_list<T> values) : deque(values.begin(), values.end()) {}
    ~deque() { clear(); }

    explicit deque(size_t count) {
        while (count--) emplace_back();
    }

    deque(size_t count, const T &value) {
        while (count--) push_back(value);
    }

    template <typename It, typename = __if_iterator<It>> deque(It first, It last) {
        for (; first != last; ++first) emplace_back(*first);
    }

    deque &operator=(deque other) { return swap(other), *this; }
    void swap(deque &other) { _slots.swap(other._slots), std::swap(_first, other._first); }
    size_t size() const { return _slots.size() - _first; }
    bool empty() const { return !size(); }

#define ACCESS(Iterator, qualifier)                                                                       \
    qualifier T &operator[](size_t i) qualifier { return *_slots[_first + i]; }                           \
    qualifier T &at(size_t i) qualifier { return (*this)[_checked(i)]; }                                  \
    qualifier T &front() qualifier { return *_slots[_first]; }                                            \
    qualifier T &back() qualifier { return *_slots.back(); }                                              \
    Iterator begin() qualifier { return Iterator(_slots.data() + _first); }                               \
    Iterator end() qualifier { return begin() + size(); }                                                 \
    std::reverse_iterator<Iterator> rbegin() qualifier { return std::reverse_iterator<Iterator>(end()); } \
    std::reverse_iterator<Iterator> rend() qualifier { return std::reverse_iterator<Iterator>(begin()); }

    ACCESS(iterator, )
    ACCESS(const_iterator, const)
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    const_reverse_iterator crbegin() const { return rbegin(); }
    const_reverse_iterator crend() const { return rend(); }
    allocator_type get_allocator() const { return {}; }
    size_t max_size() const { return LONG_MAX / sizeof(T); }
    void shrink_to_fit() {}

    size_t _checked(size_t i) const {
        const char *format = "%s: __n (which is %zu)>= this->size() (which is %zu)";
        if (i >= size()) __throw_past_end(format, "deque::_M_range_check", i, size());
        return i;
    }

    void assign(size_t count, const T &value) { *this = deque(count, value); }
    void assign(initializer_list<T> values) { *this = values; }
    template <typename It, typename = __if_iterator<It>> void assign(It first, It last) {
        *this = deque(first, last);
    }

    template <typename... Arguments> T &emplace_back(Arguments &&...arguments) {
        return *_slots.emplace_back(new T(static_cast<Arguments &&>(arguments)...));
    }

    template <typename... Arguments> T &emplace_front(Arguments &&...arguments) {
        if (!_first) _slots.insert(_slots.begin(), _first = size() + 1, nullptr);
        T *added = new T(static_cast<Arguments &&>(arguments)...);
        return *(_slots[--_first] = added);
    }

    void push_back(const T &value) { emplace_back(value); }
    void push_back(T &&value) { emplace_back(static_cast<T &&>(value)); }
    void push_front(const T &value) { emplace_front(value); }
    void push_front(T &&value) { emplace_front(static_cast<T &&>(value)); }
    void pop_back() { delete _slots.back(), _slots.pop_back(); }

    void pop_front() {
        delete _slots[_first++];
        if (_first > 2 * size() + 16) _slots.erase(_slots.begin(), _slots.begin() + _first), _first = 0;
    }

    template <typename... Value> void _resize(size_t count, const Value &...value) {
        while (size() > count) pop_back();
        while (size() < count) emplace_back(value...);
    }
    void resize(size_t count) { _resize(count); }
    void resize(size_t count, const T &value) { _resize(count, value); }

    iterator _insert(const_iterator at, deque added) {
        ptrdiff_t position = at - begin();
        _slots.insert(_slots.begin() + _first + position, added._slots.begin(), added._slots.end());
        added._slots.clear();
        return begin() + position;
    }
    template <typename... Arguments> iterator emplace(const_iterator at, Arguments &&...arguments) {
        deque added;
        added.emplace_back(static_cast<Arguments &&>(arguments)...);
        return _insert(at, std::move(added));
    }
    iterator insert(const_iterator at, const T &value) { return emplace(at, value); }
    iterator insert(const_iterator at, T &&value) { return emplace(at, static_cast<T &&>(value)); }
    iterator insert(const_iterator at, size_t count, const T &value) {
        return _insert(at, deque(count, value));
    }
    iterator insert(const_iterator at, initializer_list<T> values) { return _insert(at, values); }
    template <typename It, typename = __if_iterator<It>>
    iterator insert(const_iterator at, It first, It last) {
        return _insert(at, deque(first, last));
    }

    iterator erase(const_iterator at) { return erase(at, at + 1); }
    iterator erase(const_iterator first, const_iterator last) {
        ptrdiff_t position = first - begin(), count = last - first;
        auto slots = _slots.begin() + _first + position;
        for (ptrdiff_t i = 0; i < count; i++) delete slots[i];
        // Iterators to the other elements stay valid when the first ones go.
        if (position) _slots.erase(slots, slots + count);
        else _first += count;
        return begin() + position;
    }

    void clear() {
        while (size()) pop_back();
    }
};

// What each adaptor has. `added` runs after an element is put at the back.
#define ADAPTOR(added)                                           \
  protected:                                                     \
    Container c;                                                 \
                                                                 \
  public:                                                        \
    typedef Container container_type;                            \
    typedef typename Container::value_type value_type;           \
    typedef typename Container::size_type size_type;             \
    typedef typename Container::reference reference;             \
    typedef typename Container::const_reference const_reference; \
    size_t size() const { return c.size(); }                     \
    bool empty() const { return c.empty(); }                     \
    void push(const T &value) { c.push_back(value), added; }     \
    void push(T &&value) { c.push_back(static_cast<T &&>(value)), added; }

#define COMPARES(name, op) \
    friend bool operator op(const name &a, const name &b) { return a.c op b.c; }

// What a stack and a queue have.
#define PLAIN_ADAPTOR(name)                                                             \
    ADAPTOR(void())                                                                     \
    name() : c() {}                                                                     \
    explicit name(const Container &elements) : c(elements) {}                           \
    explicit name(Container &&elements) : c(std::move(elements)) {}                     \
    void swap(name &other) { c.swap(other.c); }                                         \
    template <typename... Arguments> decltype(auto) emplace(Arguments &&...arguments) { \
        return c.emplace_back(static_cast<Arguments &&>(arguments)...);                 \
    }                                                                                   \
    COMPARES(name, ==)                                                                  \
    COMPARES(name, !=)                                                                  \
    COMPARES(name, <)                                                                   \
    COMPARES(name, >)                                                                   \
    COMPARES(name, <=)                                                                  \
    COMPARES(name, >=)

template <typename T, typename Container = deque<T>> class stack {
    PLAIN_ADAPTOR(stack)
    reference top() { return c.back(); }
    const_reference top() const { return c.back(); }
    void pop() { c.pop_back(); }
};

template <typename T, typename Container = deque<T>> class queue {
    PLAIN_ADAPTOR(queue)
    reference front() { return c.front(); }
    const_reference front() const { return c.front(); }
    reference back() { return c.back(); }
    const_reference back() const { return c.back(); }
    void pop() { c.pop_front(); }
};

template <typename T, typename Container = vector<T>, typename Less = less<T>> class priority_queue {
    ADAPTOR(std::push_heap(c.begin(), c.end(), comp))

    priority_queue() : comp() {}
    typedef Less value_compare;
    explicit priority_queue(const Less &less, Container elements = Container())
        : c(std::move(elements)), comp(less) {
        std::make_heap(c.begin(), c.end(), comp);
    }
    void swap(priority_queue &other) { c.swap(other.c), __swap_settings(comp, other.comp); }
    template <typename... Arguments> void emplace(Arguments &&...arguments) {
        c.emplace_back(static_cast<Arguments &&>(arguments)...);
        std::push_heap(c.begin(), c.end(), comp);
    }
    template <typename It, typename = __if_iterator<It>>
    priority_queue(It first, It last, const Less &less = Less()) : c(first, last), comp(less) {
        std::make_heap(c.begin(), c.end(), comp);
    }

    const_reference top() const { return c.front(); }
    void pop() { std::pop_heap(c.begin(), c.end(), comp), c.pop_back(); }

  protected:
    Less comp;
};

template <typename It, typename = __if_iterator<It>> deque(It, It) -> deque<__value_of<It>>;
}
