// Arithmetic, conversions and printing in each rounding mode.
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <thread>

void compute(double one, double three, float tenth, unsigned long big, unsigned long zero) {
    printf("%a %a %a %a %a\n", one / three, -one / three, one + 1e-20 * one, one - one, sqrt(three));
    printf("%a %a %a %a\n", tenth * tenth, (float)(one / 10), fma(one / three, three, 1e-30), 1e308 * three);
    printf("%a %a %a %a\n", (double)big, (float)big, (float)(long)(big >> 1), (double)zero);
    printf("%g %g %ld %g %g %d\n", rint(2.5 * one), nearbyint(-2.5 * one), lrint(0.5 * one), round(2.5 * one),
           floor(2.5 * one), (int)(2.7 * one));
    printf("%.3f %.3f %.2e %g %.0f %.2a %08.1f %#.3g %.1f\n", 0.12345, -0.12345, 98765.4321, 999999.5, 0.25, -0.1,
           -2.25, 1e-10 / 3, 0.5);
    std::cout << 2.0 / 3 << "\n";
}

int main() {
    for (int mode : {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST}) {
        int status = fesetround(mode);
        printf("%d %d\n", status, fegetround() == mode);
        compute(1, 3, 0.1f, 0xfedcba9876543211, 0);
    }
    fesetround(FE_UPWARD);
    std::thread([] {
        printf("inherited %d\n", fegetround() == FE_UPWARD);
        fesetround(FE_DOWNWARD);
    }).join();
    printf("kept %d, refused %d\n", fegetround() == FE_UPWARD, fesetround(1) != 0);

    // Long enough to be compiled.
    double sums[2] = {};
    for (int i = 1; i < 200000; i++) {
        fesetround(i < 100000 ? FE_TONEAREST : i % 2 ? FE_UPWARD : FE_DOWNWARD);
        sums[i % 2] += 1.0 / i;
    }
    printf("%a %a\n", sums[0], sums[1]);
}
