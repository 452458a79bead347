//! Allocations whose size comes from the input. They fail with an error and never abort.

use std::cell::Cell;
use std::fmt::Display;
use std::hash::Hash;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

use bytemuck::Zeroable;
use hashbrown::HashMap;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::cgroups::{Allowance, allowance};
use crate::{Error, Result};

/// Asking the system what is free reads several files, which a small allocation never pays for.
const NEVER_WORTH_ASKING: usize = 4 << 20;
const ALWAYS_WORTH_ASKING: u64 = 1 << 30;
/// In between, it pays from this fraction of a cgroup's limit.
const SHARE_OF_LIMIT: u64 = 64;

const NEGLIGIBLE: usize = 1 << 16;

thread_local! {
    /// How many threads, this one included, are allocating for the same job.
    static SHARERS: Cell<usize> = const { Cell::new(1) };
}

pub fn exhausted(purpose: impl Display) -> Error {
    Error::Memory(format!("There is not enough memory for {purpose}."))
}

/// Runs `work` as one of `sharers` threads, whose checks then leave room for one another.
pub fn as_one_of(sharers: usize, work: impl FnOnce()) {
    let before = SHARERS.replace(sharers);
    work();
    SHARERS.set(before);
}

/// The bytes that are left under `ulimit -v` and `ulimit -d`, if either is set.
#[cfg(target_os = "linux")]
pub fn room_under_cap() -> Option<usize> {
    let caps = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut cap = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: the pointer is to a live `rlimit`.
        unsafe { libc::getrlimit(resource, &mut cap) };
        (cap.rlim_cur != libc::RLIM_INFINITY).then_some(cap.rlim_cur as usize)
    });
    caps[0].or(caps[1])?;
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let rooms = caps.into_iter().zip(["VmSize:", "VmData:"]).filter_map(|(cap, field)| {
        let kibibytes: usize =
            status.split_once(field)?.1.split_whitespace().next()?.parse().ok()?;
        Some(cap?.saturating_sub(kibibytes << 10))
    });
    rooms.min()
}

#[cfg(not(target_os = "linux"))]
pub fn room_under_cap() -> Option<usize> {
    None
}

/// Under a cap, whether one of several threads can take this much and leave the others theirs.
fn is_within_share(bytes: usize) -> Option<bool> {
    let sharers = (bytes > NEGLIGIBLE).then(|| SHARERS.get()).filter(|&sharers| sharers > 1)?;
    Some(bytes <= room_under_cap()? / (2 * sharers))
}

fn is_available<T>(len: usize) -> bool {
    let bytes = len.saturating_mul(size_of::<T>());
    is_within_share(bytes).unwrap_or(true) && is_free(bytes)
}

/// Linux grants more than it has and kills the process on first use, so ask before allocating.
#[inline]
fn is_free(bytes: usize) -> bool {
    bytes < NEVER_WORTH_ASKING || is_free_by_the_system(bytes as u64)
}

fn is_free_by_the_system(bytes: u64) -> bool {
    // A limit can change, so what follows from it lasts a second. A fork could catch a lock held.
    static WORTH_ASKING: AtomicU64 = AtomicU64::new(0);
    static ASKED_IN_SECOND: AtomicU64 = AtomicU64::new(0);
    let second = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs());
    if ASKED_IN_SECOND.swap(second, Relaxed) == second && bytes < WORTH_ASKING.load(Relaxed) {
        return true;
    }
    let Allowance { limit, room } =
        allowance(Path::new("/")).unwrap_or(Allowance { limit: u64::MAX, room: u64::MAX });
    WORTH_ASKING.store((limit / SHARE_OF_LIMIT).min(ALWAYS_WORTH_ASKING), Relaxed);
    bytes <= room && (bytes < ALWAYS_WORTH_ASKING || bytes <= available_on_the_machine())
}

fn available_on_the_machine() -> u64 {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    System::new_with_specifics(memory).map_or(u64::MAX, |system| system.available_memory())
}

/// Refuses a step that needs about this many bytes in many allocations, unless they are free.
///
/// Rust aborts when an ordinary allocation fails, and only large ones are worth trying one by one.
#[inline]
pub fn check_room(bytes: usize, purpose: impl Display) -> Result<()> {
    let try_out = || {
        let mut trial = Vec::<u8>::new();
        let is_granted = trial.try_reserve_exact(bytes).is_ok();
        std::hint::black_box(&trial);
        is_granted
    };
    // A trial would for a moment take the room that another thread has been promised.
    let has_room = || is_free(bytes) && is_within_share(bytes).unwrap_or_else(try_out);
    if bytes <= NEGLIGIBLE || has_room() { Ok(()) } else { Err(exhausted(purpose)) }
}

/// Refuses several large allocations that would each be granted, but do not fit together.
pub fn check_size(bytes: usize, purpose: impl Display) -> Result<()> {
    if is_available::<u8>(bytes) { Ok(()) } else { Err(exhausted(purpose)) }
}

/// For a buffer that is about to be filled.
pub fn zeros<T: Zeroable>(len: usize, purpose: impl Display) -> Result<Vec<T>> {
    allocate_zeros(len, purpose).map(|zeros| with_huge_pages(zeros, 4 << 20))
}

/// For a table that may be touched in only a few places, each of which would cost a huge page.
pub fn blank_table<T: Zeroable>(len: usize, purpose: impl Display) -> Result<Vec<T>> {
    allocate_zeros(len, purpose).map(|zeros| with_huge_pages(zeros, 16 << 20))
}

fn allocate_zeros<T: Zeroable>(len: usize, purpose: impl Display) -> Result<Vec<T>> {
    let allocated = is_available::<T>(len).then(|| bytemuck::try_zeroed_vec(len).ok());
    allocated.flatten().ok_or_else(|| exhausted(purpose))
}

pub fn with_capacity<T>(len: usize, purpose: impl Display) -> Result<Vec<T>> {
    let mut values = Vec::new();
    if !is_available::<T>(len) || values.try_reserve_exact(len).is_err() {
        return Err(exhausted(purpose));
    }
    Ok(with_huge_pages(values, 4 << 20))
}

/// Empties a buffer that is used again and again, and gives it room for `len` values.
pub fn clear_for<T>(buffer: &mut Vec<T>, len: usize, purpose: &str) -> Result<()> {
    buffer.clear();
    if buffer.capacity() < len {
        *buffer = Vec::new();
        *buffer = with_capacity(len + len / 4, purpose)?;
    }
    Ok(())
}

/// Makes room in a map for `more` entries.
#[inline]
pub fn reserve<K: Eq + Hash, V>(map: &mut HashMap<K, V>, more: usize, purpose: &str) -> Result<()> {
    let len = map.len() + more;
    // A table that grows can end up less than half full.
    let fits =
        len <= map.capacity() || is_available::<(K, V)>(3 * len) && map.try_reserve(more).is_ok();
    if fits { Ok(()) } else { Err(exhausted(purpose)) }
}

/// Touching fresh memory for the first time costs as much as sorting it, unless pages are large.
#[inline]
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn with_huge_pages<T>(values: Vec<T>, above_bytes: usize) -> Vec<T> {
    #[cfg(target_os = "linux")]
    if values.capacity() * size_of::<T>() > above_bytes {
        const ALIGNMENT: usize = 1 << 16;
        let start = values.as_ptr().cast::<u8>();
        let skipped = start.addr().next_multiple_of(ALIGNMENT) - start.addr();
        let len = (values.capacity() * size_of::<T>() - skipped) / ALIGNMENT * ALIGNMENT;
        // SAFETY: the range lies within the allocation, and this advice changes no contents.
        unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), len, libc::MADV_HUGEPAGE) };
    }
    values
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_machine_says_what_is_available() {
        assert!((1 << 20..1 << 50).contains(&super::available_on_the_machine()));
    }
}
