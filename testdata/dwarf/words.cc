// Built by the comparison with llvm-symbolizer: a few lines that instantiate and inline a lot.
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

int main() {
  std::unordered_map<std::string, int> counts;
  for (std::string word; std::cin >> word;) counts[word]++;
  std::map<int, std::vector<std::string>> byCount;
  for (auto &[word, count] : counts) byCount[count].push_back(word);
  for (auto &[count, words] : byCount) {
    std::stable_sort(words.begin(), words.end(), [](auto &a, auto &b) { return a.size() < b.size(); });
    for (auto &word : words) std::cout << count << ' ' << word << '\n';
  }
}
