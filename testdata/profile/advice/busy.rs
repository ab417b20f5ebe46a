#[inline(never)]
fn leaf(total: &mut u64) {
    for index in 0..1_000_000 {
        unsafe { std::ptr::write_volatile(total, index) };
    }
}

#[inline(never)]
fn middle() -> u64 {
    let mut total = 0;
    for _ in 0..200 {
        leaf(&mut total);
    }
    total
}

fn main() {
    println!("{}", middle());
}
