#include <iomanip>
#include <iostream>
#include <limits>
using namespace std;

enum Colour { RED, GREEN = 5 };
struct Point {
    int x, y;
};
ostream &operator<<(ostream &out, const Point &p) { return out << '(' << p.x << ", " << p.y << ')'; }

int main() {
    cout << "text " << 'c' << ' ' << -42 << ' ' << 42u << ' ' << -9223372036854775807L - 1 << ' '
         << sizeof(int) << endl;
    cout << (short)-3 << ' ' << (unsigned char)65 << ' ' << true << ' ' << GREEN << ' ' << Point{1, 2} << ' '
         << (void *)0 << '\n';
    cout << 1.0 << ' ' << 0.1f << ' ' << 1e6 << ' ' << 123456.7 << ' ' << 1e-5 << ' ' << -0.0 << ' '
         << 1 / 3.0 << endl;
    cout << numeric_limits<float>::infinity() << ' ' << numeric_limits<double>::max() << ' '
         << numeric_limits<int>::min() << endl;
    cout << fixed << 2.5 << ' ' << setprecision(2) << 2.345 << ' ' << setprecision(0) << 2.5 << ' ' << 1e30
         << endl;
    cout << scientific << setprecision(3) << 12345.678 << uppercase << ' ' << 1e-9 << nouppercase
         << defaultfloat << endl;
    cout << showpoint << 2.0 << noshowpoint << ' ' << showpos << 3 << ' ' << 3u << ' ' << 0.5 << noshowpos
         << endl;
    cout << hexfloat << 0.75 << defaultfloat << ' ' << boolalpha << false << noboolalpha << endl;
    cout << hex << -1 << ' ' << (short)-1 << ' ' << showbase << 255 << ' ' << 0 << ' ' << oct << 8 << dec
         << noshowbase << endl;
    cout << '[' << setw(6) << 12 << 34 << "][" << left << setw(6) << "ab" << "][" << internal << setfill('0')
         << setw(6) << -12 << ']';
    cout << setw(8) << hex << showbase << 255 << dec << setw(7) << -1.5 << right << setfill('-') << setw(70)
         << "" << endl;
    ios::fmtflags saved = cout.flags();
    cout.setf(ios::fixed, ios::floatfield);
    cout.precision(1);
    cout.width(6);
    cout << 9.96 << setiosflags(ios::showpos) << 1 << resetiosflags(ios::showpos) << setbase(16) << 17
         << flush;
    cout.flags(saved);
    cout.put('\n').write("abc", 2) << 17 << endl;
}
