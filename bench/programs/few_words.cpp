// workloads/words.cpp without its regular expression, which is most of the compilers' work.
#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <unordered_set>
#include <vector>
int main(int, char **argv) {
    std::map<std::string, int> seen;
    std::unordered_set<std::string> known;
    std::istringstream text(argv[0]);
    for (std::string word; text >> word; known.insert(word))
        seen[word]++;
    std::vector<std::pair<std::string, int>> counts(seen.begin(), seen.end());
    std::stable_sort(counts.begin(), counts.end(),
                     [](auto &a, auto &b) { return a.second > b.second; });
    // NOLINTNEXTLINE(clang-diagnostic-c++17-extensions): it is compiled as C++17
    for (auto &[k, v] : counts)
        std::cout << k << v << '\n';
}
