// <bitset>. It holds a `bool` for each bit.
namespace std {

template <size_t N> class bitset {
    bool _bits[N];

  public:
    bitset(unsigned long long value = 0) {
        for (size_t i = 0; i < N; i++, value >>= 1) _bits[i] = value & 1;
    }

    constexpr size_t size() const { return N; }
    size_t count() const { return std::count(_bits, _bits + N, true); }
    bool any() const { return count(); }
    bool none() const { return !count(); }
    bool all() const { return count() == N; }
    bool &operator[](size_t i) { return _bits[i]; }
    bool operator[](size_t i) const { return _bits[i]; }
    bool test(size_t i) const { return _bits[__checked_index("bitset::test", i, N)]; }
    bitset &set(size_t i, bool value = true) {
        return _bits[__checked_index("bitset::set", i, N)] = value, *this;
    }
    bitset &reset(size_t i) { return set(i, false); }
    bitset &flip(size_t i) { return set(i, !test(i)); }
    bitset &set() { return std::fill(_bits, _bits + N, true), *this; }
    bitset &reset() { return *this = bitset(); }
    bitset &flip() { return *this = ~*this; }
    bitset operator~() const { return *this ^ bitset().set(); }
    bool operator==(const bitset &other) const { return (*this ^ other).none(); }
    bool operator!=(const bitset &other) const { return (*this ^ other).any(); }

// `bit` is bit `i` of the result.
#define OPERATOR(op, Operand, bit)                            \
    bitset operator op(Operand other) const {                 \
        bitset result;                                        \
        for (size_t i = 0; i < N; i++) result._bits[i] = bit; \
        return result;                                        \
    }                                                         \
    bitset &operator op##=(Operand other) { return *this = *this op other; }

    OPERATOR(&, const bitset &, _bits[i] && other[i])
    OPERATOR(|, const bitset &, _bits[i] || other[i])
    OPERATOR(^, const bitset &, _bits[i] != other[i])
    OPERATOR(<<, size_t, i >= other && _bits[i - other])
    OPERATOR(>>, size_t, other < N - i && _bits[i + other])

    unsigned long to_ulong() const {
        if ((*this >> 64).any()) throw overflow_error("_Base_bitset::_M_do_to_ulong");
        unsigned long value = 0;
        for (size_t i = N; i--;) value = value << 1 | _bits[i];
        return value;
    }

    unsigned long long to_ullong() const { return to_ulong(); }

    string to_string(char zero = '0', char one = '1') const {
        string text;
        for (size_t i = N; i--;) text.push_back(_bits[i] ? one : zero);
        return text;
    }
};

template <size_t N> ostream &operator<<(ostream &stream, const bitset<N> &bits) {
    return stream << bits.to_string();
}

}
