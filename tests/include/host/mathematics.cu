// The parts of <math.h> that the library computes itself, and the types that overloads give.
#include <float.h>
#include <math.h>
#include <stdio.h>

#include <cmath>

struct Angle { double degrees; };
struct Turn : Angle {};

double sin(const Angle &angle) { return sin(angle.degrees * M_PI / 180); }
double pow(const Angle &angle, double power) { return pow(angle.degrees, power); }

int main() {
    Turn turn;
    turn.degrees = 30;
    printf("%g %g\n", sin(turn), pow(turn, 2));
    double values[] = {0.0, -0.0, 0.75, -2.5, 1e-310, DBL_MIN, 6e15, -DBL_MAX, INFINITY};
    for (int i = 0; i < 9; i++) {
        double x = values[i], whole, part = modf(x, &whole);
        int exponent;
        double fraction = frexp(x, &exponent);
        printf("%a %d|%a %a|%d %g|%d%d%d%d %d|", fraction, exponent, whole, part, ilogb(x), logb(x), (bool)isinf(x),
               (bool)isfinite(x), (bool)isnormal(x), (bool)signbit(x), fpclassify((float)x));
        printf("%a %a %a %a %a %a\n", ldexp(x, -1073), ldexp(x, -3), ldexp(x, 1030), scalbn(x, -2097),
               ldexpf((float)x, -148), fdim(x, 0.5));
    }
    int quotient;
    double rest = remquo(-29.0, 4.0, &quotient);
    printf("%g %d %ld %ld %lld %g\n", rest, quotient, lround(-2.5), lrint(2.5), llroundf(0.5f), exp10(3.0));
    printf("%zu %zu %zu %zu %zu %zu\n", sizeof sqrt(2), sizeof sqrt(2.0f), sizeof pow(2.0f, 2), sizeof std::pow(2.0f, 2.0f),
           sizeof abs(-1.0f), sizeof std::abs(-1L));
    printf("%.6f %.6f %g %d %f\n", std::atan2(1, 2), log2(10u), fmax(NAN, 1), (bool)std::isnan(nanf("")), NAN);
}
