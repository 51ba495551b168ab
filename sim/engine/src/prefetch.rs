//! Hints to the processor's cache. They change no state of the simulation.
//!
//! With thousands of tasks running, an end meets records that were last used at its launch, and each leads to the next.
//! Ends are known beforehand, so at every end the `prefetch` methods of the parts take each of the next few one link on.
//!
//! Without it, the engine takes about 80% more time on the `hotspot` benchmark at scale 10, on a busy machine.

const CACHE_LINE: usize = 64;

pub(crate) fn prefetch<T>(value: &T) {
    // Unless it is aligned, its last byte may lie on a line of its own.
    for line in 0..(size_of::<T>() - align_of::<T>()).div_ceil(CACHE_LINE) + 1 {
        let offset = (line * CACHE_LINE).min(size_of::<T>() - 1);
        branches::prefetch_read_data::<u8, 0>(std::ptr::from_ref(value).cast::<u8>().wrapping_add(offset));
    }
}
