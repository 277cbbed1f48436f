// `bind` of <functional>.
namespace std {

template <int position> struct __placeholder {};

namespace placeholders {
constexpr __placeholder<0> _1;
constexpr __placeholder<1> _2;
constexpr __placeholder<2> _3;
constexpr __placeholder<3> _4;
constexpr __placeholder<4> _5;
constexpr __placeholder<5> _6;
constexpr __placeholder<6> _7;
constexpr __placeholder<7> _8;
constexpr __placeholder<8> _9;
constexpr __placeholder<9> _10;
}

template <typename T, typename Given> T &__resolve(T &bound, Given &) { return bound; }
template <typename T, typename Given> T &__resolve(reference_wrapper<T> &bound, Given &) {
    return bound.get();
}
template <int position, typename Given> decltype(auto) __resolve(__placeholder<position> &, Given &given) {
    return std::get<position>(std::move(given));
}
template <typename F, typename... Bound, typename Given>
decltype(auto) __resolve(__bound_call<F, Bound...> &inner, Given &given) {
    return std::apply(inner, std::move(given));
}

template <typename F, typename... Bound> struct __bound_call {
    mutable F f;
    mutable tuple<Bound...> bound;

    template <typename Given, size_t... i> decltype(auto) call(Given given, index_sequence<i...>) const {
        return std::invoke(f, std::__resolve(std::get<i>(bound), given)...);
    }

    template <typename... Arguments> decltype(auto) operator()(Arguments &&...arguments) const {
        return call(std::forward_as_tuple(static_cast<Arguments &&>(arguments)...),
                    index_sequence_for<Bound...>());
    }
};

template <typename F, typename... Bound> __bound_call<F, Bound...> bind(F f, Bound... bound) {
    return {std::move(f), tuple<Bound...>(std::move(bound)...)};
}

}
