//! Spends its time in `inner`, which is inlined into `outer`.
use std::hint::black_box;

#[inline(always)]
fn inner(count: u64) -> u64 {
    (0..count).fold(0, |sum: u64, i: u64| black_box(sum ^ i))
}

#[inline(never)]
fn outer(count: u64) -> u64 {
    inner(count) + 1
}

fn main() {
    black_box(outer(black_box(200_000_000)));
}
