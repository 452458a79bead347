//! The memory that Linux control groups leave this process.
//!
//! sysinfo counts page cache as used, so to it a container that has read a large file looks full.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// In bytes, each the least over the process's cgroup and all above it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Allowance {
    pub limit: u64,
    pub room: u64,
}

/// Where one version of cgroups keeps its figures.
struct Version {
    file_system: &'static str,
    /// Version 2 has one tree for all controllers, and names none.
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The lines of `memory.stat` that the kernel frees before it kills.
    reclaimable: &'static [&'static str],
}

const VERSIONS: [Version; 2] = [
    Version {
        file_system: "cgroup",
        controller: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        reclaimable: &["total_active_file", "total_inactive_file"],
    },
    Version {
        file_system: "cgroup2",
        controller: "",
        limit: "memory.max",
        usage: "memory.current",
        reclaimable: &["active_file", "inactive_file", "slab_reclaimable"],
    },
];

/// Version 1 writes "no limit" as a number near 2⁶³.
const UNLIMITED: u64 = 1 << 62;

/// `None` without a limit. `root` is `/`, except in tests.
pub fn allowance(root: &Path) -> Option<Allowance> {
    let memberships = read_to_string(root.join("proc/self/cgroup")).ok()?;
    let mounts = std::fs::read(root.join("proc/self/mountinfo")).ok()?;
    let mounts = String::from_utf8_lossy(&mounts);
    let levels = VERSIONS.iter().flat_map(|version| {
        let folders = version.folders(&memberships, &mounts).unwrap_or_default();
        folders.into_iter().filter_map(|folder| version.allowance(&root.join(folder)))
    });
    levels.reduce(|a, b| Allowance { limit: a.limit.min(b.limit), room: a.room.min(b.room) })
}

impl Version {
    /// Those of the process's cgroup and of each visible one above it, relative to the root.
    fn folders(&self, memberships: &str, mounts: &str) -> Option<Vec<PathBuf>> {
        let has_controller = |list: &str| list.split(',').any(|name| name == self.controller);
        let own = memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            has_controller(controllers).then_some(Path::new(path))
        })?;
        mounts.lines().find_map(|line| {
            let (places, source) = line.split_once(" - ")?;
            let (file_system, options) = (source.split(' ').next()?, source.rsplit(' ').next()?);
            let is_ours = self.controller.is_empty() || has_controller(options);
            (file_system == self.file_system && is_ours).then_some(())?;
            let unescape = |path: &str| path.replace("\\040", " ").replace("\\134", "\\");
            // A container may have only its own part of the tree mounted.
            let mut paths = places.split(' ').skip(3).map(unescape);
            let (below, mount_point) = (own.strip_prefix(paths.next()?).ok()?, paths.next()?);
            let top = Path::new(mount_point.trim_start_matches('/'));
            Some(below.ancestors().map(|level| top.join(level)).collect())
        })
    }

    fn allowance(&self, folder: &Path) -> Option<Allowance> {
        let read = |file| read_to_string(folder.join(file)).unwrap_or_default();
        let number = |text: &str| text.trim().parse::<u64>().ok();
        let limit = number(&read(self.limit)).filter(|&limit| limit < UNLIMITED)?;
        let statistics = read("memory.stat");
        let reclaimable = statistics.lines().filter_map(|line| {
            let (name, bytes) = line.split_once(' ')?;
            number(bytes).filter(|_| self.reclaimable.contains(&name))
        });
        let used = number(&read(self.usage)).unwrap_or(0).saturating_sub(reclaimable.sum());
        Some(Allowance { limit, room: limit.saturating_sub(used) })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const V1: &str = "33 27 0:3 / /cg/cpu rw - cgroup cgroup rw,cpu\n\
                      34 27 0:4 / /cg/memory rw shared:9 - cgroup cgroup rw,memory\n\
                      35 27 0:5 / /cg/unified rw - cgroup2 cgroup2 rw\n";
    const V2: &str = "20 1 8:1 / / rw - ext4 /dev/sda rw\n35 27 0:5 / /cg rw - cgroup2 none rw\n";

    /// The limit and the room in a fake tree.
    fn in_tree(membership: &str, mounts: &str, files: &[(&str, &str)]) -> Option<[u64; 2]> {
        let name = format!("fourfold-{}-{:?}", std::process::id(), std::thread::current().id());
        let root = std::env::temp_dir().join(name);
        let process = [("proc/self/cgroup", membership), ("proc/self/mountinfo", mounts)];
        for (path, text) in process.iter().chain(files) {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        let found = allowance(&root);
        fs::remove_dir_all(root).unwrap();
        found.map(|found| [found.limit, found.room])
    }

    #[test]
    fn a_fuller_parent_leaves_less_than_a_smaller_child() {
        let files = [
            ("cg/a/memory.max", "1000\n"),
            ("cg/a/memory.current", "900\n"),
            ("cg/a/b/memory.max", "500\n"),
            ("cg/a/b/memory.current", "50\n"),
            ("cg/a/b/c/memory.max", "max\n"),
            ("cg/other/memory.max", "1\n"),
        ];
        assert_eq!(in_tree("0::/a/b/c\n", V2, &files), Some([500, 100]));
    }

    #[test]
    fn page_cache_is_free_but_shared_memory_is_not() {
        let stat = "anon 100\nfile 900\nshmem 200\ninactive_file 400\nactive_file 300\n";
        let files =
            [("cg/memory.max", "1000"), ("cg/memory.current", "1000"), ("cg/memory.stat", stat)];
        assert_eq!(in_tree("0::/\n", V2, &files), Some([1000, 700]));
    }

    #[test]
    fn version_1_counts_the_cache_of_children_too() {
        let files = [
            ("cg/memory/a/memory.limit_in_bytes", "1000\n"),
            ("cg/memory/a/memory.usage_in_bytes", "800\n"),
            ("cg/memory/a/memory.stat", "inactive_file 1\ntotal_inactive_file 300\n"),
            ("cg/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n"),
        ];
        assert_eq!(in_tree("5:cpu:/x\n4:memory:/a/b\n0::/\n", V1, &files), Some([1000, 500]));
    }

    #[test]
    fn a_container_mounts_only_its_own_part() {
        let mounts = "34 27 0:4 /a\\134x2db /cg\\040v1 ro - cgroup cgroup rw,cpu,memory\n";
        let files =
            [("cg v1/c/memory.limit_in_bytes", "10"), ("cg v1/c/memory.usage_in_bytes", "11")];
        assert_eq!(in_tree("4:cpu,memory:/a\\x2db/c\n", mounts, &files), Some([10, 0]));
    }

    #[test]
    fn no_limit_is_no_allowance() {
        let unlimited = [("cg/memory/memory.limit_in_bytes", "9223372036854771712\n")];
        assert_eq!(in_tree("4:memory:/\n", V1, &unlimited), None);
        assert_eq!(in_tree("0::/gone\n", V2, &[]), None);
        assert_eq!(in_tree("nonsense", "more - nonsense", &[]), None);
    }
}
