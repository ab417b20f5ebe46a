// A program as Aya lays it out. It has no core library, so that any rustc builds it.
#![feature(no_core, lang_items, auto_traits)]
#![allow(internal_features, dead_code)]
#![no_core]

#[lang = "pointee_sized"] trait PointeeSized {}
#[lang = "meta_sized"] trait MetaSized: PointeeSized {}
#[lang = "sized"] trait Sized: MetaSized {}
#[lang = "freeze"] unsafe auto trait Freeze {}
#[lang = "copy"] trait Copy {}
#[lang = "drop_in_place"] unsafe fn drop_in_place<T: PointeeSized>(_: *mut T) {}
impl Copy for u32 {}
impl<T> Copy for *mut T {}

#[repr(C)]
struct MapDefinition { type_: u32, key_size: u32, value_size: u32, max_entries: u32, map_flags: u32, id: u32, pinning: u32 }
#[repr(transparent)]
pub struct HashMap { definition: MapDefinition }

#[no_mangle]
#[link_section = "maps"]
pub static mut SEEN: HashMap = HashMap {
    definition: MapDefinition { type_: 1, key_size: 4, value_size: 8, max_entries: 64, map_flags: 0, id: 0, pinning: 1 },
};

#[no_mangle]
pub static mut LAST: u32 = 5;

#[inline(never)]
unsafe fn remember(value: u32) {
    LAST = value;
}

#[no_mangle]
#[link_section = "xdp"]
pub unsafe fn filter(context: *mut u32) -> *mut HashMap {
    remember(*context);
    &raw mut SEEN
}
