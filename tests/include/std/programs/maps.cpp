#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>

template <typename Map> void churn() {
    Map counts;
    for (int i = 0; i < 900; i++) {
        if (i % 3) counts[rand() % 400] += i;
        else counts.erase(rand() % 400);
    }
    for (auto at = counts.begin(); at != counts.end();)
        at = at->second % 5 ? std::next(at) : counts.erase(at);
    unsigned digest = 0;
    for (const auto &entry : counts) digest = digest * 31 + entry.first * entry.second;
    Map copy = counts;
    printf("%zu %u %d\n", counts.size(), digest, copy == counts);
}

int main() {
    churn<std::map<int, int>>();
    churn<std::unordered_map<int, int>>();

    std::map<std::string, int> ages = {{"bo", 3}, {"al", 5}};
    printf("%d", ages.insert({"al", 9}).second);
    printf("%d", ages.emplace("cy", 1).second);
    ages.insert(std::make_pair("di", 2));
    for (auto &[name, age] : ages) printf(" %s=%d", name.c_str(), age);
    printf(" %d %zu %s\n", ages.at("bo"), ages.count("zed"), ages.rbegin()->first.c_str());

    std::unordered_set<std::string> words;
    for (const char *word : {"warp", "lane", "block", "a rather longer key", "lane"}) words.insert(word);
    for (const std::string &word : words) printf("%s;", word.c_str());

    std::multiset<int, std::greater<int>> bag{4, 1, 4, 9};
    std::set<int> distinct(bag.begin(), bag.end());
    printf("\n%zu %d %zu %d\n", bag.count(4), *bag.begin(), distinct.size(), *distinct.lower_bound(5));
}
