//! Read every byte of some buffers on two threads and do next to nothing with them.
//!
//! Each thread sums half of each buffer, in a loop that compiles to the CPU's widest vectors.

#[repr(C)]
pub struct Buffer {
    start: *const u8,
    len: usize,
}

/// A cache line, so that no vector load straddles two.
#[repr(C, align(64))]
struct Line([u64; 8]);

fn sum(bytes: &[u8]) -> u64 {
    // SAFETY: every bit pattern is a valid `Line`, and a valid `u64`.
    let (head, lines, tail) = unsafe { bytes.align_to::<Line>() };
    let (_, words, _) = unsafe { lines.align_to::<u64>() };
    let edges = head.iter().chain(tail).map(|&byte| u64::from(byte));
    total(words.iter().copied()).wrapping_add(total(edges))
}

fn total(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::wrapping_add)
}

/// # Safety
/// `buffers` points to `count` buffers, each readable for its length until the call returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn read_all(buffers: *const Buffer, count: usize) -> u64 {
    // SAFETY: the caller's promise.
    let (fronts, backs): (Vec<_>, Vec<_>) = unsafe { std::slice::from_raw_parts(buffers, count) }
        .iter()
        .map(|buffer| unsafe { std::slice::from_raw_parts(buffer.start, buffer.len) })
        .map(|bytes| bytes.split_at(bytes.len() / 2))
        .unzip();
    let sum_all = |halves: &[&[u8]]| total(halves.iter().map(|half| sum(half)));
    std::thread::scope(|scope| {
        let second = scope.spawn(|| sum_all(&backs));
        sum_all(&fronts).wrapping_add(second.join().unwrap())
    })
}
