// <tuple>.
namespace std {

template <typename... Ts> struct tuple {
    template <typename Other> void _assign(const Other &) {}
    constexpr bool operator==(const tuple &) const { return true; }
    constexpr bool operator<(const tuple &) const { return false; }
};

template <typename T, typename... Rest> struct tuple<T, Rest...> {
    [[no_unique_address]] tuple<Rest...> _tail;  // libstdc++ too puts the last element first
    T _head;

    constexpr tuple() : _head(), _tail() {}
    tuple(const tuple &) = default;
    tuple(tuple &&) = default;
    constexpr tuple(const T &head, const Rest &...tail) : _head(head), _tail(tail...) {}
    template <typename U, typename... Us, typename = enable_if_t<sizeof...(Us) == sizeof...(Rest)>,
              typename = enable_if_t<!__is_same(decay_t<U>, tuple) && __is_constructible(T, U)>>
    constexpr tuple(U &&head, Us &&...tail) : _head(static_cast<U &&>(head)), _tail(static_cast<Us &&>(tail)...) {}
    template <typename U, typename... Us>
    constexpr tuple(const tuple<U, Us...> &other) : _head(other._head), _tail(other._tail) {}
    template <typename A, typename B>
    constexpr tuple(const pair<A, B> &other) : _head(other.first), _tail(other.second) {}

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

template <typename... Ts> constexpr tuple<decay_t<Ts>...> make_tuple(Ts &&...values) {
    return tuple<decay_t<Ts>...>(static_cast<Ts &&>(values)...);
}
template <typename... Ts> constexpr tuple<Ts &...> tie(Ts &...variables) {
    return tuple<Ts &...>(variables...);
}

template <typename... Ts> tuple(Ts...) -> tuple<Ts...>;

template <typename... Ts> constexpr tuple<Ts &&...> forward_as_tuple(Ts &&...values) {
    return tuple<Ts &&...>(static_cast<Ts &&>(values)...);
}

struct __ignore {
    template <typename T> void operator=(const T &) const {}
};
const __ignore ignore = {};

template <typename T> struct tuple_size;
template <typename T> struct tuple_size<const T> : tuple_size<T> {};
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

template <typename F, typename Tuple, size_t... i>
constexpr decltype(auto) __apply(F &f, Tuple &values, index_sequence<i...>) {
    return f(std::get<i>(values)...);
}

template <typename F, typename Tuple> constexpr decltype(auto) apply(F &&f, Tuple &&values) {
    return __apply(f, values, make_index_sequence<tuple_size<remove_reference_t<Tuple>>::value>());
}

template <typename... Ts> tuple<Ts...> tuple_cat(tuple<Ts...> values) { return values; }

template <typename... Ts, typename... Us, typename... More>
auto tuple_cat(tuple<Ts...> a, tuple<Us...> b, More... more) {
    auto join = [&](auto &...x) {
        return std::apply([&](auto &...y) { return tuple<Ts..., Us...>{x..., y...}; }, b);
    };
    return std::tuple_cat(std::apply(join, a), more...);
}

}
