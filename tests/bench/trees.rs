//! Builds, prints, parses and folds expression trees on two threads: recursion, the allocator, the
//! formatter and the standard collections.
use std::collections::BTreeMap;
use std::fmt;
use std::str::Chars;

enum Tree {
    Leaf(u64),
    Sum(Vec<Tree>),
}

fn draw(seed: &mut u64) -> u64 {
    *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
    *seed >> 40
}

fn grow(seed: &mut u64, depth: u32) -> Tree {
    if depth == 0 || (depth < 12 && draw(seed) % 4 == 0) {
        return Tree::Leaf(draw(seed));
    }
    Tree::Sum((0..1 + draw(seed) % 3).map(|_| grow(seed, depth - 1)).collect())
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Tree::Leaf(value) => write!(out, "{};", value),
            Tree::Sum(parts) => {
                write!(out, "(")?;
                parts.iter().try_for_each(|part| write!(out, "{}", part))?;
                write!(out, ")")
            }
        }
    }
}

fn parse(text: &mut Chars) -> Option<Tree> {
    match text.next()? {
        ')' => None,
        '(' => Some(Tree::Sum(std::iter::from_fn(|| parse(text)).collect())),
        first => {
            let digits: String = std::iter::once(first).chain(text.take_while(|&c| c != ';')).collect();
            digits.parse().ok().map(Tree::Leaf)
        }
    }
}

fn count(tree: &Tree, counts: &mut BTreeMap<u64, u32>) {
    match tree {
        Tree::Leaf(value) => *counts.entry(value % 50000).or_default() += 1,
        Tree::Sum(parts) => parts.iter().for_each(|part| count(part, counts)),
    }
}

fn work(mut seed: u64) -> usize {
    let mut counts = BTreeMap::new();

    for _ in 0..3000 {
        if let Some(tree) = parse(&mut grow(&mut seed, 16).to_string().chars()) {
            count(&tree, &mut counts);
        }
    }
    counts.len()
}

fn main() {
    let first: usize = std::thread::spawn(|| work(1)).join().unwrap();

    println!("{} {}", first, work(2));
}
