// <deque>, <queue> and <stack>.
namespace std {

// Moves through an array of pointers, and gives what they point to.
template <typename T>
struct __indirect : iterator<random_access_iterator_tag, remove_const_t<T>, ptrdiff_t, T *, T &> {
    T *const *_at;

    explicit __indirect(T *const *at = nullptr) : _at(at) {}
    template <typename U> __indirect(const __indirect<U> &other) : _at(other._at) {}

    T &operator*() const { return **_at; }
    T *operator->() const { return *_at; }
    T &operator[](ptrdiff_t i) const { return *_at[i]; }
    __indirect &operator++() { return ++_at, *this; }
    __indirect &operator--() { return --_at, *this; }
    __indirect operator++(int) { return __indirect(_at++); }
    __indirect operator--(int) { return __indirect(_at--); }
    __indirect &operator+=(ptrdiff_t count) { return _at += count, *this; }
    __indirect &operator-=(ptrdiff_t count) { return _at -= count, *this; }
    __indirect operator+(ptrdiff_t count) const { return __indirect(_at + count); }
    __indirect operator-(ptrdiff_t count) const { return __indirect(_at - count); }
    ptrdiff_t operator-(const __indirect &other) const { return _at - other._at; }
    bool operator==(const __indirect &other) const { return _at == other._at; }
    bool operator!=(const __indirect &other) const { return _at != other._at; }
    bool operator<(const __indirect &other) const { return _at < other._at; }
    bool operator>(const __indirect &other) const { return _at > other._at; }
    bool operator<=(const __indirect &other) const { return _at <= other._at; }
    bool operator>=(const __indirect &other) const { return _at >= other._at; }
};

// Each element is allocated by itself, since references to them must survive growth at either end.
template <typename T> class deque {
    vector<T *> _slots;
    size_t _first = 0; // the slots before it are free

  public:
    typedef T value_type;
    typedef size_t size_type;
    typedef __indirect<T> iterator;
    typedef __indirect<const T> const_iterator;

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

#define ACCESS(Iterator, qualifier)                                                                  \
    qualifier T &operator[](size_t i) qualifier { return *_slots[_first + i]; }                      \
    qualifier T &at(size_t i) qualifier { return (*this)[__checked_index("deque::at", i, size())]; } \
    qualifier T &front() qualifier { return *_slots[_first]; }                                       \
    qualifier T &back() qualifier { return *_slots.back(); }                                         \
    Iterator begin() qualifier { return Iterator(_slots.data() + _first); }                          \
    Iterator end() qualifier { return begin() + size(); }                                            \
    reverse_iterator<Iterator> rbegin() qualifier { return reverse_iterator<Iterator>(end()); }      \
    reverse_iterator<Iterator> rend() qualifier { return reverse_iterator<Iterator>(begin()); }

    ACCESS(iterator, )
    ACCESS(const_iterator, const)

    template <typename... Arguments> T &emplace_back(Arguments &&...arguments) {
        return *_slots.emplace_back(new T(static_cast<Arguments &&>(arguments)...));
    }

    template <typename... Arguments> T &emplace_front(Arguments &&...arguments) {
        if (!_first) _slots.insert(_slots.begin(), _first = size() + 1, nullptr);
        return *(_slots[--_first] = new T(static_cast<Arguments &&>(arguments)...));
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

    void resize(size_t count, const T &value = T()) {
        while (size() > count) pop_back();
        while (size() < count) push_back(value);
    }

    iterator insert(const_iterator at, T value) {
        size_t position = (T *const *)at._at - _slots.data();
        return iterator(&*_slots.insert(_slots.begin() + position, new T(static_cast<T &&>(value))));
    }

    iterator erase(const_iterator at) {
        size_t position = (T *const *)at._at - _slots.data();
        delete _slots[position];
        _slots.erase(_slots.begin() + position);
        return iterator(_slots.data() + position);
    }

    void clear() {
        while (size()) pop_back();
    }
};

// What each adaptor has. `added` runs after an element is put at the back.
#define ADAPTOR(added)                                                        \
  protected:                                                                  \
    Container c;                                                              \
                                                                              \
  public:                                                                     \
    typedef T value_type;                                                     \
    size_t size() const { return c.size(); }                                  \
    bool empty() const { return c.empty(); }                                  \
    void push(const T &value) { emplace(value); }                             \
    void push(T &&value) { emplace(static_cast<T &&>(value)); }               \
    template <typename... Arguments> void emplace(Arguments &&...arguments) { \
        c.emplace_back(static_cast<Arguments &&>(arguments)...);              \
        added;                                                                \
    }

template <typename T, typename Container = deque<T>> class stack {
    ADAPTOR()
    T &top() { return c.back(); }
    const T &top() const { return c.back(); }
    void pop() { c.pop_back(); }
};

template <typename T, typename Container = deque<T>> class queue {
    ADAPTOR()
    T &front() { return c.front(); }
    const T &front() const { return c.front(); }
    T &back() { return c.back(); }
    const T &back() const { return c.back(); }
    void pop() { c.pop_front(); }
};

template <typename T, typename Container = vector<T>, typename Less = less<T>> class priority_queue {
    ADAPTOR(std::push_heap(c.begin(), c.end(), comp))

    priority_queue() : comp() {}
    explicit priority_queue(const Less &less) : comp(less) {}
    template <typename It>
    priority_queue(It first, It last, const Less &less = Less()) : c(first, last), comp(less) {
        std::make_heap(c.begin(), c.end(), comp);
    }

    const T &top() const { return c.front(); }
    void pop() { std::pop_heap(c.begin(), c.end(), comp), c.pop_back(); }

  protected:
    Less comp;
};

}
