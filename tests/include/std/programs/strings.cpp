#include <algorithm>
#include <cstdio>
#include <string>
using std::string;

void show(const string &text) { printf("[%s] %zu\n", text.c_str(), text.size()); }

int main() {
    string empty, text = "hello", copy = text;
    show(empty + "" + empty);
    text += ", ";
    text += string("wor") + 'l' + "d";
    show('<' + text + ">" + copy);
    show(text.append(text).insert(3, text));
    show(text.erase(4, 20).replace(1, 2, "EEE").substr(2));
    text.resize(30, '.');
    text.pop_back();
    text.erase(text.begin());
    text.erase(std::remove(text.begin(), text.end(), 'l'), text.end());
    show(text);
    show(string(text.rbegin(), text.rend()));
    text = text.c_str() + 3;
    show(text);
    text = "a/b/c.txt ";
    printf("%zu %zu %zu %d\n", text.find('/'), text.rfind("/"), text.find("c.", 2),
           text.find("z") == string::npos);
    printf("%zu %zu %zu\n", text.find_last_of("/\\"), text.find_last_not_of(' '),
           text.find_first_not_of("ab/"));
    printf("%d%d%d%d%d\n", copy == "hello", "hell" < copy, copy != text, copy >= text,
           copy.compare(0, 2, "he") == 0);
    show(std::to_string(-12) + std::to_string(3ul) + std::to_string(0.25f) + string(3, 'x'));
    size_t used;
    int number = std::stoi(" 42abc", &used);
    printf("%d %zu %g %lu\n", number, used, std::stod("1e-2"), std::stoul("ff", nullptr, 16));
    string moved = std::move(copy);
    for (char &c : moved) c -= 32;
    show(moved);
    moved.clear();
    show(moved);
}
