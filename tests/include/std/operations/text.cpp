#include <iomanip>
#include <sstream>
#include <string_view>

#include "random.h"

std::string some_text(const std::string &letters, int most) {
    std::string text(below(most), ' ');
    for (char &c : text) c = letters[below(letters.size())];
    return text;
}

template <typename Text> void search(const Text &text, const Text &part, size_t from) {
    show(text.find(part, from)), show(text.rfind(part, from)), show(text.find('a', from)),
        show(text.rfind('b'));
    show(text.find_first_of(part, from)), show(text.find_last_of(part, from));
    show(text.find_first_not_of(part, from)), show(text.find_last_not_of(part, from));
    show_order(text, part), show(text.compare(from, 2, part) < 0), show(std::string(text.substr(from, 3)));
}

void strings() {
    std::string s;
    repeat("string", 16, [&](int operation) {
        std::string part = some_text("abc", 5);
        size_t from = below(s.size() + 2), count = below(6);
        auto at = s.begin() + std::min(from, s.size());
        switch (operation) {
        case 0: s += part, s += 'c', s += std::string_view("ab"); break;
        case 1: s.append(part, count, 2).append(count, 'b'); break;
        case 2: s.insert(from, part); break;
        case 3: s.insert(from, s, count, 3); break;
        case 4: s.insert(at, part.begin(), part.end()); break;
        case 5: s.erase(from, count); break;
        case 6: s.replace(from, count, part); break;
        case 7: s.replace(at, s.end(), count, 'a'); break;
        case 8: s.replace(from, 1, s.c_str(), s.size() / 2); break;
        case 9: s.resize(from + count, 'c'); break;
        case 10: s.assign(s, count, from); break;
        case 11: s = part + s + "a" + 'b'; break;
        case 12: search(s, part, from); break;
        case 13: search<std::string_view>(s, part, from); break;
        case 14: show(s.at(from)), show(std::hash<std::string>()(s)); break;
        case 15: show(std::stoi(some_text("0123456789 -x", 12), &count, from % 2 ? 10 : 0)), show(count);
        }
        show(s);
    });
    std::string grown;
    repeat("capacity", 3, [&](int operation) {
        size_t count = below(30);
        operation ? (void)grown.append(count, 'x') : grown.reserve(count * 9);
        show(grown.capacity()), show(std::string(grown).capacity());
    });
}

void output() {
    using std::ios;
    const ios::fmtflags switches[] = {ios::boolalpha, ios::showbase, ios::showpoint, ios::showpos,
                                      ios::uppercase};
    std::ostringstream out;
    repeat("ostream", 14, [&](int operation) {
        int choice = below(60), width = below(14);
        long number = below(200000) - 100000;
        out.str(""), out.width(width);
        switch (operation) {
        case 0: out.flags(out.flags() ^ switches[choice % 5]); break;
        case 1: out << std::setbase(choice % 3 ? choice % 3 * 8 : 10); break;
        case 2: out << (choice % 3 ? choice % 2 ? std::left : std::right : std::internal); break;
        case 3: out << (choice % 3 ? choice % 2 ? std::fixed : std::scientific : std::defaultfloat); break;
        case 4: out << std::setprecision(width) << std::setfill("*0 "[choice % 3]); break;
        case 5: out << number; break;
        case 6: out << (short)number << (unsigned)number; break;
        case 7: out << number / 64.0; break;
        case 8: out << 1.0f / number << 0; break;
        case 9: out << (number < 0); break;
        case 10: out << 'c' << std::setw(width) << "text"; break;
        case 11: out << std::quoted(some_text("a\"\\ ", 6)); break;
        case 12: out << "overwritten", out.seekp(choice % 9).put('!'), show(out.tellp()); break;
        case 13: out << (void *)(number & 0xff);
        }
        show(out.str());
    });
}

void input() {
    std::istringstream in;
    repeat("istream", 15, [&](int operation) {
        if (!in && below(2)) in.clear(), in.str(some_text("0123456789012345  \n-+.exa\"", 30));
        else if (below(2)) in.clear();
        int number = -1, count = below(6);
        unsigned short small = 1;
        double real = -1;
        char letters[8] = {};
        std::string word = "old";
        switch (operation) {
        case 0: in >> number; break;
        case 1: in >> small; break;
        case 2: in >> real; break;
        case 3: in >> std::setw(count) >> word; break;
        case 4: in >> letters[0]; break;
        case 5: std::getline(in, word); break;
        case 6: in.getline(letters, count + 1), show(in.gcount()); break;
        case 7: in.get(letters, count + 1, '.'), show(in.gcount()); break;
        case 8: in.read(letters, count), show(in.gcount()); break;
        case 9: show(in.get()), show(in.peek()); break;
        case 10: in.ignore(count, ' '), show(in.gcount()); break;
        case 11: in.unget(); break;
        case 12: in.seekg(count - 3, std::ios::cur), show(in.tellg()); break;
        case 13: in >> std::ws >> std::setbase(count % 3 * 8); break;
        case 14: in >> std::quoted(word);
        }
        printf(" %d %d %g '%s' '%s' %d%d%d", number, small, real, letters, word.c_str(), in.eof(), in.fail(),
               in.bad());
    });
}

void run() { strings(), output(), input(); }
