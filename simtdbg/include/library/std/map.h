// <set>, <map>, <unordered_set> and <unordered_map>: a ring of nodes, and an index that finds keys in it.
namespace std {

template <typename Key, typename T> const Key &__key_of(const T &element) {
    if constexpr (__is_same(Key, T)) return element;
    else return element.first;
}

// A lambda cannot be assigned, so each is made anew.
template <typename Settings> void __swap_settings(Settings &a, Settings &b) {
    Settings held(a);
    a.~Settings(), new (&a) Settings(b);
    b.~Settings(), new (&b) Settings(held);
}

// A search tree that is also a heap of arbitrary priorities, which keeps it balanced.
struct __treap {
    __link *root = nullptr;
    size_t random = 0;

    __link *&slot_of(__link *node) {
        if (!node->parent) return root;
        return node->parent->lower == node ? node->parent->lower : node->parent->higher;
    }

    void raise(__link *node) {
        __link *parent = node->parent;
        bool is_lower = parent->lower == node;
        __link *&inner = is_lower ? node->higher : node->lower;
        slot_of(node) = inner;
        if (inner) inner->parent = parent;
        slot_of(parent) = node;
        node->parent = parent->parent;
        inner = parent;
        parent->parent = node;
    }

    // The node is in the ring already. One of its neighbours there has a free place for it.
    void add(__link *node, __link *end) {
        if (!root) root = node;
        else if (node->next != end && !node->next->lower) (node->parent = node->next)->lower = node;
        else (node->parent = node->previous)->higher = node;
        node->code = random = random * 6364136223846793005ul + 1442695040888963407ul;
        while (node->parent && node->code < node->parent->code) raise(node);
    }

    void remove(__link *node) {
        while (node->lower || node->higher)
            raise(!node->higher || (node->lower && node->lower->code < node->higher->code) ? node->lower
                                                                                           : node->higher);
        slot_of(node) = nullptr;
    }
};

template <typename Key, typename T, typename Less> struct __ordered : __ring<T> {
    typedef Key key_type;
    typedef Less _Settings;
    __treap _tree;
    mutable Less _settings;

    explicit __ordered(const Less &less) : _settings(less) {}
    static const Key &_key(__link *node) { return __key_of<Key>(*__walker<T>(node)); }

    __link *_bound(const Key &key, bool past_equal) const {
        __link *bound = this->_end;
        for (__link *node = _tree.root; node;) {
            if (past_equal ? !_settings(key, _key(node)) : _settings(_key(node), key)) node = node->higher;
            else bound = node, node = node->lower;
        }
        return bound;
    }

    bool _holds(__link *node, const Key &key) const {
        return node != this->_end && !_settings(key, _key(node));
    }

    __link *_find(const Key &key) const {
        __link *bound = _bound(key, false);
        return _holds(bound, key) ? bound : this->_end;
    }

    void _add(__link *node) { this->_link(node, _bound(_key(node), true)), _tree.add(node, this->_end); }
    void _forget(__link *node) { _tree.remove(node); }
    void swap(__ordered &other) {
        this->_swap(other), std::swap(_tree, other._tree), __swap_settings(_settings, other._settings);
    }

#define BOUNDS(Walker, qualifier)                                                       \
    Walker lower_bound(const Key &key) qualifier { return Walker(_bound(key, false)); } \
    Walker upper_bound(const Key &key) qualifier { return Walker(_bound(key, true)); }  \
    pair<Walker, Walker> equal_range(const Key &key) qualifier {                        \
        return {lower_bound(key), upper_bound(key)};                                    \
    }

    BOUNDS(__walker<T>, )
    BOUNDS(__walker<const T>, const)

    bool operator==(const __ordered &other) const {
        return std::equal(this->begin(), this->end(), other.begin(), other.end());
    }
    bool operator<(const __ordered &other) const {
        return std::lexicographical_compare(this->begin(), this->end(), other.begin(), other.end());
    }
};

// The sizes that libstdc++'s tables grow through. With them, and its way of linking, iteration has its order.
size_t __next_bucket_count(size_t count) {
    const size_t sizes[] = {13,   29,    59,    127,   257,   541,    1109,   2357,
                            5087, 10273, 20753, 42043, 85229, 172933, 351061, 712697};
    for (int i = 0; i < 16; i++)
        if (sizes[i] > count) return sizes[i];
    return 2 * count + 1;
}

// A bucket's nodes are neighbours in the ring, and the table holds the first of them.
template <typename Key, typename T, typename Hash, typename Same> struct __hashed : __ring<T> {
    typedef Key key_type;
    typedef Hash _Settings;
    vector<__link *> _buckets;
    mutable Hash _settings;

    explicit __hashed(const Hash &hash) : _settings(hash) {}
    static const Key &_key(__link *node) { return __key_of<Key>(*__walker<T>(node)); }
    bool _holds(__link *node, const Key &key) const { return node != this->_end && Same()(key, _key(node)); }
    bool _is_in(__link *node, size_t bucket) const {
        return node && node != this->_end && node->code % _buckets.size() == bucket;
    }

    __link *_find(const Key &key) const {
        if (!this->_size) return this->_end;
        size_t bucket = _settings(key) % _buckets.size();
        for (__link *node = _buckets[bucket]; _is_in(node, bucket); node = node->next)
            if (_holds(node, key)) return node;
        return this->_end;
    }

    void _place(__link *node) {
        __link *&first = _buckets[node->code % _buckets.size()];
        this->_link(node, first ? first : this->_end->next);
        first = node;
    }

    void _add(__link *node) {
        if (this->_size == _buckets.size()) {
            _buckets.assign(__next_bucket_count(this->_size), nullptr);
            __link *old = this->_end->next;
            this->_end->next = this->_end->previous = this->_end;
            for (this->_size = 0; old != this->_end;) _place(std::exchange(old, old->next));
        }
        node->code = _settings(_key(node));
        _place(node);
    }

    void _forget(__link *node) {
        size_t bucket = node->code % _buckets.size();
        if (_buckets[bucket] == node) _buckets[bucket] = _is_in(node->next, bucket) ? node->next : nullptr;
    }

    void reserve(size_t) {}
    void swap(__hashed &other) {
        this->_swap(other), _buckets.swap(other._buckets), __swap_settings(_settings, other._settings);
    }

    bool operator==(const __hashed &other) const {
        for (const T &element : *this) {
            __link *match = other._find(__key_of<Key>(element));
            if (match == other._end || !(element == *__walker<T>(match))) return false;
        }
        return this->_size == other._size;
    }
};

// `Index` is one of the two above.
template <typename Index, bool unique> struct __keyed : Index {
    typedef typename Index::key_type Key;
    typedef typename Index::value_type T;
    typedef __walker<T> iterator;
    typedef __walker<const T> const_iterator;
    typedef conditional_t<unique, pair<iterator, bool>, iterator> _Inserted;

    explicit __keyed(const typename Index::_Settings &settings) : Index(settings) {}

    template <typename... Arguments> _Inserted emplace(Arguments &&...arguments) {
        __node<T> *node = new __node<T>(static_cast<Arguments &&>(arguments)...);
        if constexpr (unique) {
            __link *old = this->_find(Index::_key(node));
            if (old != this->_end) return delete node, _Inserted(iterator(old), false);
            return this->_add(node), _Inserted(iterator(node), true);
        } else {
            return this->_add(node), iterator(node);
        }
    }

    _Inserted insert(const T &value) { return emplace(value); }
    _Inserted insert(T &&value) { return emplace(static_cast<T &&>(value)); }
    void insert(initializer_list<T> values) { insert(values.begin(), values.end()); }

    iterator insert(const_iterator, const T &value) {
        if constexpr (unique) return emplace(value).first;
        else return emplace(value);
    }

    template <typename It, typename = __if_iterator<It>> void insert(It first, It last) {
        for (; first != last; ++first) emplace(*first);
    }

    iterator find(const Key &key) { return iterator(this->_find(key)); }
    const_iterator find(const Key &key) const { return const_iterator(this->_find(key)); }
    bool contains(const Key &key) const { return this->_find(key) != this->_end; }
    bool operator!=(const __keyed &other) const { return !(*this == other); }

    size_t count(const Key &key) const {
        size_t total = 0;
        for (__link *node = this->_find(key); this->_holds(node, key); node = node->next) total++;
        return total;
    }

    iterator erase(const_iterator at) { return this->_forget(at._at), this->_destroy(at._at); }

    iterator erase(const_iterator first, const_iterator last) {
        while (first != last) first = erase(first);
        return iterator(last._at);
    }

    size_t erase(const Key &key) {
        size_t total = count(key);
        iterator at = find(key);
        for (size_t i = 0; i < total; i++) at = erase(at);
        return total;
    }

    void clear() { erase(this->begin(), this->end()); }
};

template <typename Index> struct __mapping : __keyed<Index, true> {
    typedef typename Index::key_type Key;
    typedef typename Index::value_type::second_type mapped_type;
    typedef typename Index::iterator iterator;

    explicit __mapping(const typename Index::_Settings &settings) : __keyed<Index, true>(settings) {}

    template <typename... Arguments>
    pair<iterator, bool> try_emplace(const Key &key, Arguments &&...arguments) {
        iterator old = this->find(key);
        if (old != this->end()) return pair<iterator, bool>(old, false);
        return this->emplace(__in_place(), key, static_cast<Arguments &&>(arguments)...);
    }

    pair<iterator, bool> insert_or_assign(const Key &key, const mapped_type &value) {
        pair<iterator, bool> result = try_emplace(key, value);
        if (!result.second) result.first->second = value;
        return result;
    }

    mapped_type &_existing(const Key &key) const {
        __link *node = this->_find(key);
        if (node == this->_end) __throw_out_of_range("map::at");
        return iterator(node)->second;
    }

    mapped_type &operator[](const Key &key) { return try_emplace(key).first->second; }
    mapped_type &at(const Key &key) { return _existing(key); }
    const mapped_type &at(const Key &key) const { return _existing(key); }
};

// The constructors and assignment of a container, given its base class.
#define CONTAINER(name, Settings, ...)                                                             \
    typedef __VA_ARGS__ _Base;                                                                     \
    name() : _Base(Settings()) {}                                                                  \
    explicit name(const Settings &settings) : _Base(settings) {}                                   \
    name(name &&other) : _Base(other._settings) { this->swap(other); }                             \
    name(const name &other) : _Base(other._settings) { this->insert(other.begin(), other.end()); } \
    name(initializer_list<typename _Base::value_type> values) : name() { this->insert(values); }   \
    template <typename It, typename = __if_iterator<It>> name(It first, It last) : name() {        \
        this->insert(first, last);                                                                 \
    }                                                                                              \
    name &operator=(name other) { return this->swap(other), *this; }

template <typename K, typename Less = less<K>> struct set : __keyed<__ordered<K, K, Less>, true> {
    CONTAINER(set, Less, __keyed<__ordered<K, K, Less>, true>)
};

template <typename K, typename Less = less<K>> struct multiset : __keyed<__ordered<K, K, Less>, false> {
    CONTAINER(multiset, Less, __keyed<__ordered<K, K, Less>, false>)
};

template <typename K, typename V, typename Less = less<K>>
struct map : __mapping<__ordered<K, pair<const K, V>, Less>> {
    CONTAINER(map, Less, __mapping<__ordered<K, pair<const K, V>, Less>>)
};

template <typename K, typename V, typename Less = less<K>>
struct multimap : __keyed<__ordered<K, pair<const K, V>, Less>, false> {
    CONTAINER(multimap, Less, __keyed<__ordered<K, pair<const K, V>, Less>, false>)
};

template <typename K, typename Hash = hash<K>, typename Same = equal_to<K>>
struct unordered_set : __keyed<__hashed<K, K, Hash, Same>, true> {
    explicit unordered_set(size_t, const Hash &hash = Hash()) : unordered_set(hash) {}
    CONTAINER(unordered_set, Hash, __keyed<__hashed<K, K, Hash, Same>, true>)
};

template <typename K, typename V, typename Hash = hash<K>, typename Same = equal_to<K>>
struct unordered_map : __mapping<__hashed<K, pair<const K, V>, Hash, Same>> {
    explicit unordered_map(size_t, const Hash &hash = Hash()) : unordered_map(hash) {}
    CONTAINER(unordered_map, Hash, __mapping<__hashed<K, pair<const K, V>, Hash, Same>>)
};

}
