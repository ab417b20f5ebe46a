// Panics in the way that its argument names.

#[inline(never)]
fn fail(mode: &str, order: usize, customer: &str) -> usize {
    match mode {
        "literal" => panic!("no stock"),
        "formatted" => panic!("order {} of {} is late", order, customer),
        "unwrap" => mode.find('#').unwrap(),
        _ => std::panic::panic_any(mode.as_bytes().to_vec()),
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    println!("{}", fail(&arguments[1], arguments.len() + 5, "Zoë"));
}
