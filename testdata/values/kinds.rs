// Rust's enums and the standard library's containers, in one static. It aborts once they are filled.
#![allow(dead_code)]
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;

enum Shape { Point, Circle(f64), Box { width: u32, height: u32 }, Pair(i8, i8) }
#[derive(Clone, Copy)]
enum Level { Low, High = 7 }
struct Link { id: i32, next: Option<Box<Link>> }
pub struct State {
    string: String,
    text: &'static str,
    numbers: Vec<i32>,
    slice: &'static [u16],
    words: Vec<String>,
    some: Option<u64>,
    none: Option<u64>,
    niche: Option<String>,
    no_niche: Option<String>,
    result: Result<i32, String>,
    shapes: Vec<Shape>,
    level: Level,
    tuple: (u8, bool, char),
    links: Option<Box<Link>>,
    shared: Rc<i16>,
    queue: VecDeque<u32>,
    ages: HashMap<String, u32>,
    huge: u128,
    done: Result<(), u8>,
    tree: BTreeMap<u32, i16>,
    no_tree: BTreeMap<u32, i16>,
    sorted: BTreeSet<String>,
    hashed: HashSet<u8>,
    shared_text: Rc<str>,
    shared_slice: std::sync::Arc<[u32]>,
    path: std::path::PathBuf,
}

#[no_mangle]
pub static mut STATE: Option<&State> = None;
static LIMIT: [u32; 2] = [10, 20];

fn main() {
    let mut queue = VecDeque::from(vec![2, 3]);
    queue.push_front(1);
    let state = State {
        string: "h\u{e9}llo".to_string(),
        text: "static",
        numbers: vec![1, -2, 3],
        slice: &[4, 5],
        words: vec!["a".to_string(), String::new()],
        some: Some(u64::MAX),
        none: None,
        niche: Some("niche".to_string()),
        no_niche: None,
        result: Err("bad".to_string()),
        shapes: vec![Shape::Point, Shape::Circle(1.5), Shape::Box { width: 2, height: 3 }, Shape::Pair(-1, 1)],
        level: Level::High,
        tuple: (1, true, '\u{3bb}'),
        links: Some(Box::new(Link { id: 1, next: Some(Box::new(Link { id: 2, next: None })) })),
        shared: Rc::new(-6),
        queue,
        ages: HashMap::from([("ann".to_string(), 31)]),
        huge: 1 << 100,
        done: Ok(()),
        tree: (0..200).rev().map(|key| (key, -(key as i16))).collect(),
        no_tree: BTreeMap::new(),
        sorted: BTreeSet::from(["b".to_string(), "a".to_string()]),
        hashed: HashSet::from([7]),
        shared_text: Rc::from("counted"),
        shared_slice: std::sync::Arc::from(vec![8, 9]),
        path: std::path::PathBuf::from("/a/b"),
    };
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(STATE), Some(Box::leak(Box::new(state)))) };
    unsafe { std::ptr::read_volatile(&LIMIT) };
    std::process::abort();
}
