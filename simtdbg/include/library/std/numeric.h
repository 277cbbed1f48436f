// <numeric>.
namespace std {

template <typename It, typename T> void iota(It first, It last, T value) {
    for (; first != last; ++first, ++value) *first = value;
}

template <typename It, typename T> T accumulate(It first, It last, T total) {
    for (; first != last; ++first) total = total + *first;
    return total;
}

template <typename It, typename T, typename Add> T accumulate(It first, It last, T total, Add add) {
    for (; first != last; ++first) total = add(total, *first);
    return total;
}

// In libstdc++'s order, four at a time, since floating-point sums depend on it.
template <typename It, typename T, typename Add, typename F>
T transform_reduce(It first, It last, T total, Add add, F f) {
    if constexpr (__can_jump<It>) {
        for (; last - first >= 4; first += 4) {
            T low = add(f(first[0]), f(first[1])), high = add(f(first[2]), f(first[3]));
            total = add(total, T(add(low, high)));
        }
    }
    for (; first != last; ++first) total = add(total, f(*first));
    return total;
}

template <typename A, typename B, typename T, typename Add, typename F>
T transform_reduce(A a, A a_end, B b, T total, Add add, F f) {
    if constexpr (__can_jump<A> && __can_jump<B>) {
        for (; a_end - a >= 4; a += 4, b += 4) {
            T low = add(f(a[0], b[0]), f(a[1], b[1])), high = add(f(a[2], b[2]), f(a[3], b[3]));
            total = add(total, T(add(low, high)));
        }
    }
    for (; a != a_end; ++a, ++b) total = add(total, f(*a, *b));
    return total;
}

template <typename A, typename B, typename T> T transform_reduce(A a, A a_end, B b, T total) {
    return std::transform_reduce(a, a_end, b, total, plus<>(), multiplies<>());
}

template <typename It, typename T = __value_of<It>, typename Add = plus<>>
T reduce(It first, It last, T total = T(), Add add = Add()) {
    return std::transform_reduce(first, last, total, add, [](const __value_of<It> &value) { return value; });
}

template <typename A, typename B, typename T, typename Add = plus<>, typename Multiply = multiplies<>>
T inner_product(A a, A a_end, B b, T total, Add add = Add(), Multiply multiply = Multiply()) {
    for (; a != a_end; ++a, ++b) total = add(total, multiply(*a, *b));
    return total;
}

template <typename It, typename Out, typename Add, typename T>
Out inclusive_scan(It first, It last, Out out, Add add, T total) {
    for (; first != last; ++first, ++out) *out = total = add(total, *first);
    return out;
}

template <typename It, typename Out, typename Add = plus<>>
Out inclusive_scan(It first, It last, Out out, Add add = Add()) {
    if (first == last) return out;
    __value_of<It> total = *first;
    *out = total;
    return std::inclusive_scan(++first, last, ++out, add, total);
}

template <typename It, typename Out, typename Add = plus<>>
Out partial_sum(It first, It last, Out out, Add add = Add()) {
    return std::inclusive_scan(first, last, out, add);
}

template <typename It, typename Out, typename T, typename Add = plus<>>
Out exclusive_scan(It first, It last, Out out, T total, Add add = Add()) {
    for (; first != last; ++first, ++out) *out = std::exchange(total, add(total, *first));
    return out;
}

template <typename It, typename Out, typename T, typename Add, typename F>
Out transform_exclusive_scan(It first, It last, Out out, T total, Add add, F f) {
    for (; first != last; ++first, ++out) *out = std::exchange(total, add(total, f(*first)));
    return out;
}

template <typename It, typename Out, typename Add, typename F, typename T>
Out transform_inclusive_scan(It first, It last, Out out, Add add, F f, T total) {
    for (; first != last; ++first, ++out) *out = total = add(total, f(*first));
    return out;
}
template <typename It, typename Out, typename Add, typename F>
Out transform_inclusive_scan(It first, It last, Out out, Add add, F f) {
    if (first == last) return out;
    auto total = f(*first);
    *out = total;
    return std::transform_inclusive_scan(++first, last, ++out, add, f, total);
}

template <typename It, typename Out, typename Subtract = minus<>>
Out adjacent_difference(It first, It last, Out out, Subtract subtract = Subtract()) {
    if (first == last) return out;
    __value_of<It> before = *first;
    for (*out = before; ++first != last;) {
        __value_of<It> value = *first;
        *++out = subtract(value, before);
        before = value;
    }
    return ++out;
}

template <typename T> constexpr unsigned long __magnitude(T x) { return x < 0 ? -(unsigned long)x : x; }

template <typename A, typename B> constexpr common_type_t<A, B> gcd(A first, B second) {
    unsigned long a = __magnitude(first), b = __magnitude(second);
    return b ? std::gcd(b, a % b) : a;
}

template <typename A, typename B> constexpr common_type_t<A, B> lcm(A a, B b) {
    return a && b ? __magnitude(a) / std::gcd(__magnitude(a), __magnitude(b)) * __magnitude(b) : 0;
}
}
