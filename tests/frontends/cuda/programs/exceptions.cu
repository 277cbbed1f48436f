// Unwinding through frames, handlers, constructors and temporaries.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

struct Guard { const char *name; ~Guard() { printf("~%s ", name); } };
struct Fragile { Guard first{"member"}; Fragile(int n) { if (n) throw n; } ~Fragile() { printf("~Fragile "); } };
struct Left { int l = 1; virtual ~Left() {} };
struct Both : Left, std::runtime_error { Both() : std::runtime_error("both") {} };
struct Careful { ~Careful() { try { throw 1.5; } catch (double d) { printf("inner %g ", d); } } };

int descend(int depth) {
    Guard guard{"frame"};
    return depth ? descend(depth - 1) + 1 : throw std::string("bottom");
}

int main() {
    try { descend(2); } catch (const std::string &s) { puts(s.c_str()); }
    try { Fragile ok(0), bad(4); } catch (long) { puts("wrong"); } catch (int n) { printf("%d\n", n); }
    try { Careful careful; throw Both(); } catch (std::exception &e) { puts(e.what()); }
    try {
        try { throw "text"; } catch (...) { Guard guard{"handler"}; throw; }
    } catch (const char *s) { puts(s); }
    try {
        try { throw 1; } catch (int) { throw std::out_of_range("second"); }
    } catch (std::logic_error e) { puts(e.what()); }
    for (int i = 0; i < 3; i++)
        try { Guard guard{"turn"}; if (i == 1) throw i; if (i == 2) break; } catch (int) { continue; }
    void (*indirect)() = [] { std::vector<int>(2).at(5); };
    try { indirect(); } catch (const std::out_of_range &) { puts("range"); }
}
