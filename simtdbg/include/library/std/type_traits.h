// <type_traits>.
namespace std {

typedef decltype(nullptr) nullptr_t;

template <typename T, T v> struct integral_constant {
    typedef T value_type;
    typedef integral_constant type;
    static constexpr T value = v;
    constexpr operator T() const { return v; }
    constexpr T operator()() const { return v; }
};

template <bool v> using bool_constant = integral_constant<bool, v>;
typedef integral_constant<bool, true> true_type;
typedef integral_constant<bool, false> false_type;

template <typename... Ts> using void_t = void;
template <typename T> struct type_identity {
    typedef T type;
};
template <typename T> T &&declval();

template <bool condition, typename T = void> struct enable_if {};
template <typename T> struct enable_if<true, T> {
    typedef T type;
};
template <bool condition, typename T = void> using enable_if_t = typename enable_if<condition, T>::type;

template <bool condition, typename Yes, typename No> struct conditional {
    typedef Yes type;
};
template <typename Yes, typename No> struct conditional<false, Yes, No> {
    typedef No type;
};
template <bool condition, typename Yes, typename No>
using conditional_t = typename conditional<condition, Yes, No>::type;

// A trait that gives a type, here the one in its last argument.
#define TRANSFORM(name, ...)            \
    template <typename T> struct name { \
        typedef __VA_ARGS__ type;       \
    };                                  \
    template <typename T> using name##_t = typename name<T>::type;
// Its case for types that match `pattern`.
#define TRANSFORM_CASE(name, pattern, ...)       \
    template <typename T> struct name<pattern> { \
        typedef __VA_ARGS__ type;                \
    };

TRANSFORM(remove_const, T)
TRANSFORM_CASE(remove_const, const T, T)
TRANSFORM(remove_volatile, T)
TRANSFORM_CASE(remove_volatile, volatile T, T)
TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<T>>)
TRANSFORM(remove_reference, T)
TRANSFORM_CASE(remove_reference, T &, T)
TRANSFORM_CASE(remove_reference, T &&, T)
TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<T>>)
TRANSFORM(remove_pointer, T)
TRANSFORM_CASE(remove_pointer, T *, T)
TRANSFORM_CASE(remove_pointer, T *const, T)
TRANSFORM(remove_extent, T)
TRANSFORM_CASE(remove_extent, T[], T)
template <typename T, size_t N> struct remove_extent<T[N]> {
    typedef T type;
};
TRANSFORM(add_const, const T)
TRANSFORM(add_volatile, volatile T)
TRANSFORM(add_pointer, remove_reference_t<T> *)
TRANSFORM(add_lvalue_reference, T &)
template <> struct add_lvalue_reference<void> {
    typedef void type;
};
TRANSFORM(add_rvalue_reference, T &&)
TRANSFORM(underlying_type, __underlying_type(T))

// What a parameter that is taken by value deduces.
template <typename T> T __by_value(T);
TRANSFORM(decay, decltype(__by_value(declval<T>())))
template <> struct decay<void> {
    typedef void type;
};

#define PREDICATE(name, ...)                                             \
    template <typename T> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <typename T> constexpr bool name##_v = name<T>::value;
#define HOLDS_FOR(name, pattern) \
    template <typename T> struct name<pattern> : true_type {};
#define RELATION(name, ...)                                                          \
    template <typename T, typename U> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <typename T, typename U> constexpr bool name##_v = name<T, U>::value;

RELATION(is_same, __is_same(T, U))
RELATION(is_base_of, __is_base_of(T, U))
RELATION(is_convertible, __is_convertible(T, U))
RELATION(is_assignable, __is_assignable(T, U))

template <typename T, typename... Arguments>
struct is_constructible : bool_constant<__is_constructible(T, Arguments...)> {};
template <typename T, typename... Arguments>
constexpr bool is_constructible_v = __is_constructible(T, Arguments...);

template <typename T> struct __is_integer : false_type {};
template <typename T> struct __signedness {};

#define INTEGER(T, Signed, Unsigned)                   \
    template <> struct __is_integer<T> : true_type {}; \
    template <> struct __signedness<T> {               \
        typedef Signed with_sign;                      \
        typedef Unsigned without_sign;                 \
    };
#define INTEGER_PAIR(base)                           \
    INTEGER(signed base, signed base, unsigned base) \
    INTEGER(unsigned base, signed base, unsigned base)

template <> struct __is_integer<bool> : true_type {};
INTEGER(char, signed char, unsigned char)
INTEGER_PAIR(char)
INTEGER_PAIR(short)
INTEGER_PAIR(int)
INTEGER_PAIR(long)
INTEGER_PAIR(long long)
INTEGER_PAIR(__int128)

TRANSFORM(make_signed, typename __signedness<T>::with_sign)
TRANSFORM_CASE(make_signed, const T, const make_signed_t<T>)
TRANSFORM(make_unsigned, typename __signedness<T>::without_sign)
TRANSFORM_CASE(make_unsigned, const T, const make_unsigned_t<T>)

PREDICATE(is_void, __is_same(remove_cv_t<T>, void))
PREDICATE(is_null_pointer, __is_same(remove_cv_t<T>, nullptr_t))
PREDICATE(is_integral, __is_integer<remove_cv_t<T>>::value)
PREDICATE(is_floating_point, __is_same(const volatile T, const volatile float) ||
                                 __is_same(const volatile T, const volatile double) ||
                                 __is_same(const volatile T, const volatile long double))
PREDICATE(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
PREDICATE(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
PREDICATE(is_class, __is_class(T))
PREDICATE(is_enum, __is_enum(T))
PREDICATE(is_const, false)
HOLDS_FOR(is_const, const T)
PREDICATE(is_volatile, false)
HOLDS_FOR(is_volatile, volatile T)
PREDICATE(is_pointer, false)
HOLDS_FOR(is_pointer, T *)
HOLDS_FOR(is_pointer, T *const)
PREDICATE(is_member_pointer, false)
template <typename T, typename Class> struct is_member_pointer<T Class::*> : true_type {};
PREDICATE(is_lvalue_reference, false)
HOLDS_FOR(is_lvalue_reference, T &)
PREDICATE(is_rvalue_reference, false)
HOLDS_FOR(is_rvalue_reference, T &&)
PREDICATE(is_reference, is_lvalue_reference_v<T> || is_rvalue_reference_v<T>)
PREDICATE(is_array, !__is_same(T, remove_extent_t<T>))
PREDICATE(is_function, !is_const_v<const T> && !is_reference_v<T>)
PREDICATE(is_scalar, is_arithmetic_v<T> || is_pointer_v<T> || __is_enum(T) || is_null_pointer_v<T>)
PREDICATE(is_signed, is_floating_point_v<T> || __is_same(remove_cv_t<T>, char) ||
                         __is_same(remove_cv_t<T>, signed char) || __is_same(remove_cv_t<T>, short) ||
                         __is_same(remove_cv_t<T>, int) || __is_same(remove_cv_t<T>, long) ||
                         __is_same(remove_cv_t<T>, long long))
PREDICATE(is_unsigned, is_integral_v<T> && !is_signed_v<T>)
PREDICATE(is_trivially_copyable, __is_trivially_copyable(T))
PREDICATE(is_trivial, __is_trivial(T))
PREDICATE(is_pod, __is_pod(T))
PREDICATE(is_empty, __is_empty(T))
PREDICATE(is_union, __is_union(T))
PREDICATE(is_polymorphic, __is_polymorphic(T))
PREDICATE(is_abstract, __is_abstract(T))
PREDICATE(is_aggregate, __is_aggregate(T))
PREDICATE(is_object, !is_function_v<T> && !is_reference_v<T> && !is_void_v<T>)
PREDICATE(is_trivially_destructible, __has_trivial_destructor(T))
PREDICATE(is_copy_assignable, __is_assignable(T &, const T &))
PREDICATE(is_move_assignable, __is_assignable(T &, T &&))
PREDICATE(is_default_constructible, __is_constructible(T))
PREDICATE(is_copy_constructible, __is_constructible(T, const T &))
PREDICATE(is_move_constructible, __is_constructible(T, T &&))
PREDICATE(is_nothrow_default_constructible, __is_nothrow_constructible(T))
PREDICATE(is_nothrow_copy_constructible, __is_nothrow_constructible(T, const T &))
PREDICATE(is_nothrow_move_constructible, __is_nothrow_constructible(T, T &&))
PREDICATE(negation, !T::value)

template <typename... Ts> struct conjunction : true_type {};
template <typename T, typename... Rest>
struct conjunction<T, Rest...> : conditional_t<bool(T::value), conjunction<Rest...>, false_type> {};
template <typename... Ts> constexpr bool conjunction_v = conjunction<Ts...>::value;

template <typename... Ts> struct disjunction : false_type {};
template <typename T, typename... Rest>
struct disjunction<T, Rest...> : conditional_t<bool(T::value), true_type, disjunction<Rest...>> {};
template <typename... Ts> constexpr bool disjunction_v = disjunction<Ts...>::value;

template <typename T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <typename T> struct extent : integral_constant<size_t, 0> {};
template <typename T, size_t N> struct extent<T[N]> : integral_constant<size_t, N> {};
template <typename T> constexpr size_t extent_v = extent<T>::value;
template <typename T> struct rank : integral_constant<size_t, 0> {};
template <typename T, size_t N> struct rank<T[N]> : integral_constant<size_t, rank<T>::value + 1> {};
template <typename T> constexpr size_t rank_v = rank<T>::value;

template <size_t size, size_t alignment = 16> struct aligned_storage {
    struct type {
        alignas(alignment) unsigned char bytes[size];
    };
};
template <size_t size, size_t alignment = 16>
using aligned_storage_t = typename aligned_storage<size, alignment>::type;

template <typename T, typename... Rest> struct common_type {
    typedef decay_t<T> type;
};
template <typename T, typename U, typename... Rest> struct common_type<T, U, Rest...> {
    typedef typename common_type<decltype(true ? declval<T>() : declval<U>()), Rest...>::type type;
};
template <typename... Ts> using common_type_t = typename common_type<Ts...>::type;

template <typename F, typename... Arguments>
using invoke_result_t = decltype(declval<F>()(declval<Arguments>()...));
template <typename F, typename... Arguments> struct invoke_result {
    typedef invoke_result_t<F, Arguments...> type;
};

template <typename Call> struct result_of;
template <typename F, typename... Arguments>
struct result_of<F(Arguments...)> : invoke_result<F, Arguments...> {};
template <typename Call> using result_of_t = typename result_of<Call>::type;

template <typename Void, typename F, typename... Arguments> struct __is_invocable : false_type {};
template <typename F, typename... Arguments>
struct __is_invocable<void_t<invoke_result_t<F, Arguments...>>, F, Arguments...> : true_type {};
template <typename F, typename... Arguments> struct is_invocable : __is_invocable<void, F, Arguments...> {};
template <typename F, typename... Arguments>
constexpr bool is_invocable_v = is_invocable<F, Arguments...>::value;

}
