// Makes rustc emit the less common parts of both of its mangling schemes.
#![crate_type = "lib"]
#![allow(uncommon_codepoints, mixed_script_confusables)]
pub trait Shape { type Unit; fn area(&self) -> u8 { 0 } }
pub struct Square<T>(T);
impl<T> Shape for Square<T> { type Unit = T; }
impl<T> Square<T> { pub fn side(&self) {} }
impl<'a> Shape for &'a mut [(u8, *const i8)] { type Unit = (); fn area(&self) -> u8 { 1 } }
pub static COUNT: u8 = 0;
pub fn größe_日本語() {}
fn of<T: ?Sized>() {}
fn constants<const N: usize, const I: i32, const B: bool, const C: char>() {}
pub fn all() {
    of::<(i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize, f32, f64, bool, char, &str)>();
    of::<([u8; 4], (u8,), (), *mut u8, &mut [u8], fn() -> !)>();
    of::<unsafe extern "C" fn(u8, ...) -> u8>();
    of::<extern "system-unwind" fn()>();
    of::<for<'a, 'b> fn(&'a u8, &'b mut u8) -> &'a u8>();
    of::<dyn Shape<Unit = u8> + Send>();
    of::<dyn for<'a> Fn(&'a u8) -> Square<u8>>();
    constants::<0, -5, true, 'a'>();
    constants::<{ usize::MAX }, 7, false, '\n'>();
    constants::<1, 1, false, 'é'>();
    constants::<1, 1, false, ' '>();
    constants::<1, 1, false, '~'>();
    constants::<1, 1, false, '\''>();
    Square(1u8).side();
    Square(1u8).area();
    let closure: Box<dyn FnOnce()> = Box::new(|| (|| ())());
    closure();
}
