#include <cstdio>
#include <limits>
#include <type_traits>
#include <utility>
using namespace std;

enum class Small : char {};
struct Base {};
struct Derived : Base {};

template <typename T> void classify() {
    printf("%d%d%d%d%d", is_integral_v<T>, is_floating_point<T>::value, is_signed_v<T>, is_unsigned_v<T>,
           is_pointer_v<T>);
    printf("%d%d%d%d%d%d\n", is_const_v<T>, is_reference_v<T>, is_array_v<T>, is_enum_v<T>, is_class_v<T>,
           is_scalar_v<T>);
}

template <typename T> void limits() {
    typedef numeric_limits<T> L;
    printf("%a %a %a %a", (double)L::min(), (double)L::max(), (double)L::lowest(), (double)L::epsilon());
    printf(" %d %d %d %d\n", L::digits, L::digits10, L::max_digits10, L::is_signed);
}

template <typename T> enable_if_t<is_integral<T>::value, int> kind(T) { return 1; }
template <typename T> typename enable_if<!is_integral<T>::value, int>::type kind(T) { return 2; }
template <size_t... i> size_t total(index_sequence<i...>) { return (i + ...); }

static_assert(is_same_v<decay_t<const int (&)[3]>, const int *>);
static_assert(is_same_v<remove_cv_t<const volatile int>, int>);
static_assert(is_same_v<make_unsigned_t<long>, unsigned long>);
static_assert(is_same_v<common_type_t<char, float, long>, float>);
static_assert(is_same_v<underlying_type_t<Small>, char>);
static_assert(is_same_v<conditional_t<is_base_of_v<Base, Derived>, int, void>, int>);
static_assert(conjunction_v<is_convertible<Derived *, Base *>, negation<is_void<int>>>);

int main() {
    classify<char>(), classify<const unsigned>(), classify<bool>(), classify<double>(),
        classify<int *const>();
    classify<int &>(), classify<int[2]>(), classify<Small>(), classify<Base>();
    limits<bool>(), limits<char>(), limits<unsigned short>(), limits<int>(), limits<unsigned long>();
    limits<float>(), limits<double>();
    printf("%d %d %zu\n", kind(1), kind(1.0), total(make_index_sequence<5>()));
}
