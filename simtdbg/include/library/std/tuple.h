// <tuple>.
namespace std {

template <typename... Ts> struct tuple {
    template <typename Other> void _assign(const Other &) {}
    constexpr bool operator==(const tuple &) const { return true; }
    constexpr bool operator!=(const tuple &) const { return false; }
    constexpr bool operator<(const tuple &) const { return false; }
    constexpr bool operator>(const tuple &) const { return false; }
    constexpr bool operator<=(const tuple &) const { return true; }
    constexpr bool operator>=(const tuple &) const { return true; }
    void swap(tuple &) {}
};

template <typename T, typename... Rest> struct tuple<T, Rest...> {
    [[no_unique_address]] tuple<Rest...> _tail;  // libstdc++ too puts the last element first
    T _head;

    constexpr tuple() : _head(), _tail() {}
    tuple(const tuple &) = default;
    tuple(tuple &&) = default;
    constexpr tuple(const T &head, const Rest &...tail) : _head(head), _tail(tail...) {}
    template <typename U, typename... Us, typename = enable_if_t<sizeof...(Us) == sizeof...(Rest)>,
              typename = enable_if_t<!__is_same(decay_t<U>, tuple) && __is_constructible(T, U)>,
              typename = enable_if_t<(__is_constructible(Rest, Us) && ...)>>
    constexpr tuple(U &&head, Us &&...tail)
        : _head(static_cast<U &&>(head)), _tail(static_cast<Us &&>(tail)...) {}
    template <typename U, typename... Us, typename = enable_if_t<sizeof...(Us) == sizeof...(Rest)>,
              typename = enable_if_t<__is_constructible(T, const U &)>>
    constexpr tuple(const tuple<U, Us...> &other) : _head(other._head), _tail(other._tail) {}
    template <typename U, typename... Us, typename = enable_if_t<sizeof...(Us) == sizeof...(Rest)>,
              typename = enable_if_t<__is_constructible(T, U)>>
    constexpr tuple(tuple<U, Us...> &&other)
        : _head(static_cast<U &&>(other._head)), _tail(std::move(other._tail)) {}
    template <typename A, typename B,
              typename = enable_if_t<sizeof...(Rest) == 1 && __is_constructible(T, const A &)>>
    constexpr tuple(const pair<A, B> &other) : _head(other.first), _tail(other.second) {}
    template <typename A, typename B,
              typename = enable_if_t<sizeof...(Rest) == 1 && __is_constructible(T, A)>>
    constexpr tuple(pair<A, B> &&other)
        : _head(static_cast<A &&>(other.first)), _tail(static_cast<B &&>(other.second)) {}

    void swap(tuple &other) { std::__swap(_head, other._head), _tail.swap(other._tail); }
    template <typename U, typename... Us> tuple &operator=(tuple<U, Us...> &&other) {
        return _head = static_cast<U &&>(other._head), _tail = std::move(other._tail), *this;
    }
    template <typename A, typename B> tuple &operator=(pair<A, B> &&other) {
        return _head = static_cast<A &&>(other.first), _tail._head = static_cast<B &&>(other.second), *this;
    }

    tuple &operator=(tuple &&other) {
        _head = static_cast<T &&>(other._head);
        _tail = static_cast<tuple<Rest...> &&>(other._tail);
        return *this;
    }

    // These assign through references, for `tie`.
    template <typename Other> void _assign(const Other &other) {
        _head = other._head, _tail._assign(other._tail);
    }
    tuple &operator=(const tuple &other) { return _assign(other), *this; }
    template <typename... Us> tuple &operator=(const tuple<Us...> &other) { return _assign(other), *this; }
    template <typename A, typename B> tuple &operator=(const pair<A, B> &other) {
        return _head = other.first, _tail._head = other.second, *this;
    }

#define RELATION(op, ...)                                                                   \
    template <typename... Us> constexpr bool operator op(const tuple<Us...> &other) const { \
        return __VA_ARGS__;                                                                 \
    }

    RELATION(==, _head == other._head && _tail == other._tail)
    RELATION(<, _head < other._head || (!(other._head < _head) && _tail < other._tail))
    RELATION(!=, !(*this == other))
    RELATION(>, other < *this)
    RELATION(<=, !(other < *this))
    RELATION(>=, !(*this < other))
};

template <typename... Ts> constexpr tuple<__stored<Ts>...> make_tuple(Ts &&...values) {
    return tuple<__stored<Ts>...>(static_cast<Ts &&>(values)...);
}
template <typename... Ts> constexpr tuple<Ts &...> tie(Ts &...variables) {
    return tuple<Ts &...>(variables...);
}

template <typename... Ts> tuple(Ts...) -> tuple<Ts...>;
template <typename A, typename B> tuple(pair<A, B>) -> tuple<A, B>;
template <typename... Ts> void swap(tuple<Ts...> &a, tuple<Ts...> &b) { a.swap(b); }

template <typename... Ts> constexpr tuple<Ts &&...> forward_as_tuple(Ts &&...values) {
    return tuple<Ts &&...>(static_cast<Ts &&>(values)...);
}

struct __ignore {
    template <typename T> void operator=(const T &) const {}
};
const __ignore ignore = {};

template <typename T> struct tuple_size;
template <typename T> struct tuple_size<const T> : tuple_size<T> {};
template <typename T> struct tuple_size<volatile T> : tuple_size<T> {};
template <typename T> struct tuple_size<const volatile T> : tuple_size<T> {};
template <typename... Ts> struct tuple_size<tuple<Ts...>> : integral_constant<size_t, sizeof...(Ts)> {};
template <typename A, typename B> struct tuple_size<pair<A, B>> : integral_constant<size_t, 2> {};
template <typename T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};
template <typename T> constexpr size_t tuple_size_v = tuple_size<T>::value;

template <size_t i, typename... Ts> struct __type_at;
template <size_t i, typename T, typename... Rest>
struct __type_at<i, T, Rest...> : __type_at<i - 1, Rest...> {};
template <typename T, typename... Rest> struct __type_at<0, T, Rest...> {
    typedef T type;
};

template <size_t i, typename T> struct tuple_element;
template <size_t i, typename T> using tuple_element_t = typename tuple_element<i, T>::type;
template <size_t i, typename T> struct tuple_element<i, const T> {
    typedef const tuple_element_t<i, T> type;
};
template <size_t i, typename T> struct tuple_element<i, volatile T> : add_volatile<tuple_element_t<i, T>> {};
template <size_t i, typename T> struct tuple_element<i, const volatile T> : add_cv<tuple_element_t<i, T>> {};
template <size_t i, typename... Ts> struct tuple_element<i, tuple<Ts...>> : __type_at<i, Ts...> {};
template <size_t i, typename A, typename B>
struct tuple_element<i, pair<A, B>> : conditional<i == 0, A, B> {};
template <size_t i, typename T, size_t N> struct tuple_element<i, array<T, N>> {
    typedef T type;
};

#define GET(qualifier)                                                                              \
    template <size_t i, typename... Ts> constexpr auto &get(qualifier tuple<Ts...> &values) {       \
        if constexpr (i == 0) return values._head;                                                  \
        else return std::get<i - 1>(values._tail);                                                  \
    }                                                                                               \
    template <size_t i, typename A, typename B> constexpr auto &get(qualifier pair<A, B> &values) { \
        if constexpr (i == 0) return values.first;                                                  \
        else return values.second;                                                                  \
    }                                                                                               \
    template <size_t i, typename T, size_t N> constexpr auto &get(qualifier array<T, N> &values) {  \
        return values[i];                                                                           \
    }

GET()
GET(const)

template <size_t i, typename T, typename Element = tuple_element_t<i, T>,
          typename = enable_if_t<!is_reference_v<T>>>
constexpr Element &&get(T &&values) {
    return static_cast<Element &&>(std::get<i>(values));
}

template <typename Wanted, typename T, typename... Rest> constexpr size_t __position_of() {
    if constexpr (__is_same(Wanted, T)) return 0;
    else return 1 + __position_of<Wanted, Rest...>();
}

template <typename T, typename... Ts> constexpr T &get(tuple<Ts...> &values) {
    return std::get<__position_of<T, Ts...>()>(values);
}
template <typename T, typename... Ts> constexpr const T &get(const tuple<Ts...> &values) {
    return std::get<__position_of<T, Ts...>()>(values);
}

template <typename T, typename... Ts> constexpr T &&get(tuple<Ts...> &&values) {
    return static_cast<T &&>(std::get<T>(values));
}
template <typename T, typename... Ts> constexpr const T &&get(const tuple<Ts...> &&values) {
    return static_cast<const T &&>(std::get<T>(values));
}
template <typename T, typename A, typename B> constexpr T &&get(pair<A, B> &&values) {
    return static_cast<T &&>(std::get<T>(values));
}
template <typename T, typename A, typename B> constexpr T &get(pair<A, B> &values) {
    return std::get<__position_of<T, A, B>()>(values);
}
template <typename T, typename A, typename B> constexpr const T &get(const pair<A, B> &values) {
    return std::get<__position_of<T, A, B>()>(values);
}

template <typename Tuple>
using __indices_of = make_index_sequence<tuple_size<remove_reference_t<Tuple>>::value>;

template <typename F, typename Tuple, size_t... i>
constexpr decltype(auto) __apply(F &&f, Tuple &&values, index_sequence<i...>) {
    return std::invoke(static_cast<F &&>(f), std::get<i>(static_cast<Tuple &&>(values))...);
}
template <typename F, typename Tuple> constexpr decltype(auto) apply(F &&f, Tuple &&values) {
    return std::__apply(static_cast<F &&>(f), static_cast<Tuple &&>(values), __indices_of<Tuple>());
}

template <typename T, typename Tuple, size_t... i>
constexpr T __make_from(Tuple &&values, index_sequence<i...>) {
    return T(std::get<i>(static_cast<Tuple &&>(values))...);
}
template <typename T, typename Tuple> constexpr T make_from_tuple(Tuple &&values) {
    return std::__make_from<T>(static_cast<Tuple &&>(values), __indices_of<Tuple>());
}

template <typename A, typename B, size_t... i, size_t... j>
constexpr auto __join(A &&a, B &&b, index_sequence<i...>, index_sequence<j...>) {
    typedef tuple<tuple_element_t<i, remove_cvref_t<A>>..., tuple_element_t<j, remove_cvref_t<B>>...> Joined;
    return Joined(std::get<i>(static_cast<A &&>(a))..., std::get<j>(static_cast<B &&>(b))...);
}
constexpr tuple<> tuple_cat() { return {}; }
template <typename A, typename... More> constexpr auto tuple_cat(A &&a, More &&...more) {
    auto rest = std::tuple_cat(static_cast<More &&>(more)...);
    return std::__join(static_cast<A &&>(a), std::move(rest), __indices_of<A>(),
                       __indices_of<decltype(rest)>());
}
}
