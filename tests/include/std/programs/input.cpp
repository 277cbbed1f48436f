#include <cstdio>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>
using namespace std;

void state(istream &in) { cout << " eof=" << in.eof() << " fail=" << in.fail() << '\n'; }

template <typename T> void parse(const char *text) {
    istringstream in(text);
    T value = 7;
    in >> value;
    cout << text << " -> " << value;
    state(in);
}

int main() {
    for (const char *text : {"12", " -5 x", "", "x", "99999999999", "-2147483648", "+3.5"}) parse<int>(text);
    for (const char *text : {"-1", "4294967296"}) parse<unsigned>(text);
    for (const char *text : {"1.5e3,", ".5", "-.e", "1e", "1e99", "2-3"}) parse<float>(text);
    for (const char *text : {"1", "2"}) parse<bool>(text);

    stringstream both;
    both << "ff 10 word  rest of line\nsecond,third";
    int a, b;
    string word, line;
    both >> hex >> a >> dec >> b >> word >> ws;
    getline(both, line);
    cout << a << ' ' << b << ' ' << word << '|' << line << '|' << (char)both.peek() << both.tellg() << '\n';
    while (getline(both, word, ',')) cout << word << ';';
    state(both);
    both.clear();
    both.str("overwritten");
    both << "OVER";
    cout << both.str() << '\n';

    {
        ofstream out("numbers.txt");
        for (int i = 0; i < 4; i++) out << i * 1.5 << (i % 2 ? '\n' : ' ');
    }
    ofstream("numbers.txt", ios::app).write("9\n", 2);
    ifstream in(string("numbers.txt"));
    vector<double> values{istream_iterator<double>(in), istream_iterator<double>()};
    copy(values.begin(), values.end(), ostream_iterator<double>(cout, " "));
    in.clear();
    in.seekg(0, ios::end);
    cout << in.tellg() << '\n';
    in.seekg(2);
    char buffer[8];
    in.getline(buffer, sizeof buffer);
    cout << buffer << in.gcount() << (char)in.get();
    in.unget().ignore(10, ' ').read(buffer, 3);
    cout.write(buffer, 3) << in.tellg() << '\n';
    in.seekg(0);
    cout << in.rdbuf();
    in.close();
    in.open("numbers.txt", ios::binary);
    cout << string(istreambuf_iterator<char>(in), istreambuf_iterator<char>()).size() << '\n';
    remove("numbers.txt");
    ifstream missing("numbers.txt");
    cout << missing.is_open() << !missing << '\n';
}
