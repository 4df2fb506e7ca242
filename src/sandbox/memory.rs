//! The children's shares of the container's memory. The kernel kills a whole container at its limit, so they add up
//! to little more than half of that.

use std::sync::LazyLock;

/// The chart's limit. A larger container, or none, gives the children no more.
const USUAL_LIMIT: usize = 512 << 20;
/// A child needs this much before it has read anything.
pub const AT_REST: usize = 6 << 20;

static LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let files = [
        "/sys/fs/cgroup/memory.max",
        "/sys/fs/cgroup/memory/memory.limit_in_bytes",
    ];
    let limit = files.iter().find_map(|file| {
        std::fs::read_to_string(file)
            .ok()?
            .trim()
            .parse::<usize>()
            .ok()
    });
    limit.unwrap_or(USUAL_LIMIT).min(USUAL_LIMIT)
});

pub fn for_each_text() -> usize {
    (*LIMIT / 32 * 3).max(2 * AT_REST)
}

pub fn for_all_layers() -> usize {
    *LIMIT / 8 * 3
}
