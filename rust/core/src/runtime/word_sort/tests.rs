use super::*;
use crate::runtime::{cpu_levels, set_cpu_level};

fn check<K: Word + std::fmt::Debug>(len: usize, distinct: u64, threads: usize) {
    let scrambled = |index: u64| {
        index
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29)
            .wrapping_mul(0xff51_afd7_ed55_8ccd)
            >> 7
    };
    let mut keys: Vec<K> =
        (0..len as u64).map(|index| K::low_bits(!(scrambled(index) % distinct))).collect();
    let mut expected = keys.clone();
    expected.sort_unstable();
    for order in ["scrambled", "falling", "nearly falling"] {
        sort_words([&mut keys[..]], 0, Threads::new(threads)).unwrap();
        assert!(keys == expected, "{len} {order} keys of {distinct} values");
        keys.reverse();
        if order == "falling" && len > 2 {
            keys.swap(len * 2 / 3 - 1, len * 2 / 3);
        }
    }
}

#[test]
fn sorts_every_length_at_every_level() {
    for level in cpu_levels() {
        set_cpu_level(level).unwrap();
        for len in (0..700).chain([4095, 4096, 4097, 150_001]) {
            for distinct in [1, 2, 17, u64::MAX] {
                check::<u32>(len, distinct, 3);
                check::<u64>(len, distinct, 3);
            }
        }
    }
}

#[test]
fn threads_split_long_ranges_together() {
    for (distinct, threads) in [(1, 2), (2, 3), (17, 5), (u64::MAX, 5)] {
        check::<u32>(3_000_017, distinct, threads);
    }
}

#[test]
fn keys_that_agree_in_their_leading_bits_are_told_apart() {
    for level in cpu_levels() {
        set_cpu_level(level).unwrap();
        for (len, loose_bits) in [(40, 0), (3000, 0), (3000, 1), (20_000, 1)] {
            let clustered =
                |index: u64| (index % 3) << 62 | (index % 7) << 35 | (index * 7919 % 1009);
            let mut keys: Vec<u64> = (0..len).map(clustered).collect();
            let mut expected = keys.clone();
            sort_words([&mut keys[..]], loose_bits, Threads::ONE).unwrap();
            assert!(keys.is_sorted_by_key(|key| key >> loose_bits));
            keys.sort_unstable();
            expected.sort_unstable();
            assert!(keys == expected);
        }
    }
}

#[test]
fn ranges_come_in_order_and_keep_tied_keys_together() {
    for (distinct, threads) in [(2, 1), (50, 3), (1 << 20, 1), (1 << 20, 3)] {
        let mut keys: Vec<u32> = (0..400_000).map(|index| index * 7919 % distinct).collect();
        let ranges =
            visit_ranges([&mut keys[..]], (1000, 1), Threads::new(threads), |keys, is_tied| {
                keys.sort_unstable();
                let ends = [keys[0] >> 1, keys[keys.len() - 1] >> 1];
                assert!(if is_tied { ends[0] == ends[1] } else { keys.len() <= 1000 });
                Ok((ends, keys.len()))
            });
        let ranges = ranges.unwrap();
        assert!(ranges.array_windows().all(|[low, high]| low.0[1] < high.0[0]));
        assert_eq!(ranges.iter().map(|range| range.1).sum::<usize>(), keys.len());
    }
}

#[test]
fn an_interrupted_sort_stops_early() {
    for threads in [1, 3] {
        let mut keys: Vec<u64> = (0..1 << 20).map(|index| index * 7919 % (1 << 20)).collect();
        let result = interruption::with_poll(Some(|| true), || {
            assert!(interruption::check_now().is_err());
            sort_words([&mut keys[..]], 0, Threads::new(threads))
        });
        assert!(result.is_err() && !keys.is_sorted());
    }
}
