//! What every job runs on: threads, CPU levels, prefetch, sorts, the memory budget and interruption.

#[macro_use]
mod cpu;
mod cgroups;
mod fork_safe;
pub mod interruption;
pub mod memory;
mod prefetch;
mod row_split;
mod sorting;
mod threads;
mod vectors;
mod word_sort;

pub use cpu::{cpu_level, cpu_levels, in_vectors, set_cpu_level};
pub use fork_safe::ForkSafeMutex;
pub use prefetch::prefetch;
pub(crate) use prefetch::{CACHE_LINE, prefetch_beyond};
pub(crate) use row_split::{RowSplit, Worker};
pub use sorting::{sort_by_labels, sort_by_number};
pub use threads::Threads;
pub(crate) use threads::{blocks, lock};
pub(crate) use vectors::{LANES, flags_as_bits, keep_marked, lane_sum, lanes_at, sum_lanes};
pub(crate) use word_sort::{
    Word, join_fronts, partition_words, sort_words, take_as_sorted, visit_ranges,
};
