// Built by the comparison with llvm-symbolizer. Most of its code is the standard library's.
use std::collections::BTreeMap;

fn main() {
    let mut counts = BTreeMap::new();
    for line in std::io::stdin().lines().map_while(Result::ok) {
        line.split_whitespace().for_each(|word| *counts.entry(word.to_owned()).or_insert(0) += 1);
    }
    println!("{counts:#?}");
}
