//! Chooses the vector instructions at run time. Each kernel is written once, for all widths.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::Level;

use crate::Result;

/// The levels that this CPU has, best last.
static LEVELS: LazyLock<Vec<(&str, Level)>> = LazyLock::new(|| {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("sse2", best.as_sse2().map(Level::Sse2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("avx512", best.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [("baseline", Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
});

static STEPS_BELOW_BEST: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn cpu_level() -> Level {
    LEVELS[LEVELS.len() - 1 - STEPS_BELOW_BEST.load(Relaxed)].1
}

pub fn cpu_levels() -> Vec<&'static str> {
    LEVELS.iter().map(|level| level.0).collect()
}

/// Makes every later scan use one of [`cpu_levels`], so that tests can reach them all.
pub fn set_cpu_level(name: &str) -> Result<()> {
    let Some(steps) = LEVELS.iter().rev().position(|level| level.0 == name) else {
        refuse!("This CPU has the levels {}, and not {name:?}.", cpu_levels().join(", "));
    };
    STEPS_BELOW_BEST.store(steps, Relaxed);
    Ok(())
}

/// Compiles `$body` for each level and runs the chosen one. What it calls must be inlined.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::runtime::cpu_level(), $simd => $body)
    };
}

/// Runs a loop with this CPU's vector instructions. It has to be an `#[inline(always)]` closure.
#[inline(always)]
pub fn in_vectors<T>(work: impl FnOnce() -> T) -> T {
    vectorized!(_ => work())
}
