// Crashes below iterators and closures.
use std::hint::black_box;

#[derive(Clone, Copy)]
struct Point { x: i32, y: i64 }

#[inline(never)]
fn crash(point: *const Point, weight: f64, count: usize) -> i64 {
    let shift = count as i64 * 3;
    let y = unsafe { std::ptr::read_volatile(&raw const (*point).y) };
    y + shift + weight as i64
}

#[inline(never)]
fn walk(values: &[u32], name: &str, origin: Point, limit: Option<u16>) -> i64 {
    let sum: i64 = values.iter().enumerate().map(|(index, value)| {
        let scaled = *value as i64 * origin.y;
        if index == 2 { crash(black_box(64 as *const Point), 1.5, index) + scaled } else { scaled }
    }).sum();
    sum + name.len() as i64 + origin.x as i64 + limit.unwrap_or(1) as i64
}

fn main() {
    let values = vec![3, 5, 8, 13];
    let origin = black_box(Point { x: -4, y: 1 << 40 });
    println!("{}", walk(black_box(&values), black_box("walker"), origin, black_box(Some(9))));
}
