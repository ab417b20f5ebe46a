// Crashes inside library templates and a lambda, which leave many inlined frames.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace shop {
struct Item { int id; double price; };

struct Cart {
  std::vector<Item> items;
  Item *best = nullptr;

  __attribute__((noinline)) void rank(const std::string &owner, bool descending) {
    int comparisons = 0;
    std::sort(items.begin(), items.end(), [&](const Item &left, const Item &right) {
      if (++comparisons == 60) return best->price < owner.size();
      return descending ? left.price > right.price : left.price < right.price;
    });
  }
};
}

template <typename... Prices> __attribute__((noinline)) int fill(std::string owner, Prices... prices) {
  shop::Cart cart;
  for (int round = 0; round < 20; round++) {
    for (double price : {prices...}) cart.items.push_back({round, price * (round % 7)});
  }
  cart.rank(owner, owner.size() > 2);
  return cart.items[0].id;
}

int main(int count, char **) {
  std::map<int, long> stock{{1, 10}};
  return fill("annabel", 1.5 * count, 2.25) + stock[count];
}
