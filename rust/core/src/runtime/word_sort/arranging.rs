//! Moves a vector's low keys to its front, and its high keys to its back.
//!
//! In general that is two compressions, a reversal and a blend. AVX2 has no instruction for the
//! first, but can do it all with one permutation from a table.

use bytemuck::Pod;
use fearless_simd::{Simd, SimdInt};

/// SSE2 cannot move lanes by a vector of indices, so there a key at a time is much faster.
#[inline(always)]
pub fn can_shuffle<S: Simd>(_simd: S) -> bool {
    cfg_select! {
        target_arch = "x86_64" => !matches!(_simd.level(), fearless_simd::Level::Sse2(_)),
        _ => true,
    }
}

/// The high keys end up reversed. Lanes in neither mask have to be the last, and end up between.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn arranged<S: Simd, V: SimdInt<S, Element: Pod>>(
    simd: S,
    vector: V,
    below: V::Mask,
    above: V::Mask,
) -> V {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(token) = simd.level() {
        let (mut vector, below) = (vector, fearless_simd::SimdMask::to_bitmask(below) as usize);
        let order = if V::LEN == 8 { &avx2::OF_8[below % 256] } else { &avx2::OF_4[below % 16] };
        avx2::permute(token, bytemuck::cast_slice_mut(vector.as_mut_slice()), order);
        return vector;
    }
    vector.compress_merge(below, vector.compress(above).reverse())
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::_mm256_permutevar8x32_epi32;

    use bytemuck::cast;

    /// Which 32 bits go to each place. It is aligned so as to lie in one cache line.
    #[derive(Clone, Copy)]
    #[repr(align(32))]
    pub struct Order([u32; 8]);

    /// For eight or four lanes, by the bits of those that are low.
    pub static OF_8: [Order; 256] = orders();
    pub static OF_4: [Order; 16] = orders();

    const fn orders<const MASKS: usize>() -> [Order; MASKS] {
        let (mut orders, lanes) = ([Order([0; 8]); MASKS], MASKS.ilog2() as usize);
        let (parts, mut at) = (8 / lanes, 0);
        while at < 8 * MASKS {
            let (mask, lane, part) = (at / 8, at % 8 / parts, at % parts);
            let lows_before = (mask % (1 << lane)).count_ones() as usize;
            let place =
                if mask >> lane & 1 == 1 { lows_before } else { lanes - 1 - (lane - lows_before) };
            orders[mask].0[place * parts + part] = (at % 8) as u32;
            at += 1;
        }
        orders
    }

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn permute(_token: Avx2, parts: &mut [u32], order: &Order) {
            let own: [u32; 8] = (&*parts).try_into().unwrap_or_default();
            let moved: [u32; 8] = cast(_mm256_permutevar8x32_epi32(cast(own), cast(order.0)));
            parts.copy_from_slice(&moved);
        }
    );
}
