//! Names of over 1 KB, from nested types and modules.

trait Work {
    fn burn(&self) -> u64;
}

#[inline(always)]
fn scramble(x: u64) -> u64 {
    (x | 1).wrapping_mul(x | 3).wrapping_mul(x | 5) ^ x >> 7
}

macro_rules! nest {
    () => {
        pub struct Job<T>(pub T);

        impl<T> crate::Work for Job<T> {
            #[inline(never)]
            fn burn(&self) -> u64 {
                let mut x = 1;
                for i in 0..50_000_000 {
                    x = crate::scramble(x ^ i);
                }
                x
            }
        }
    };
    ($step:tt $($rest:tt)*) => {
        pub mod a_module_whose_name_is_long_enough_to_add_up_to_a_kilobyte {
            nest!($($rest)*);
        }
        pub use self::a_module_whose_name_is_long_enough_to_add_up_to_a_kilobyte::Job;
    };
}

nest!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20);

fn main() {
    println!("{}", Job(0u8).burn());
}
