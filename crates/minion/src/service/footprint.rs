//! Giving back the memory that a daemon no longer uses.

// The kernel and the C library have no safe interface for this.
#![allow(unsafe_code)]

use std::ops::Range;
use std::time::Duration;

use nix::libc;

/// By then a daemon has read its options and its keys, and has most likely connected.
const START_TIME: Duration = Duration::from_secs(5);
const INTERVAL: Duration = Duration::from_secs(60);

/// Never returns.
pub async fn keep_small() {
    tokio::time::sleep(START_TIME).await;
    let mappings = std::fs::read_to_string("/proc/self/smaps").unwrap_or_default();
    for Range { start, end } in unchanged_parts_of_files(&mappings) {
        // SAFETY: these pages are read-only and the same as their file, from which they come back.
        unsafe { libc::madvise(start as *mut libc::c_void, end - start, libc::MADV_DONTNEED) };
    }
    drop(mappings);
    loop {
        // After a burst of work, the allocator would keep its peak for good.
        #[cfg(target_env = "gnu")]
        // SAFETY: it releases only memory that is free.
        unsafe {
            libc::malloc_trim(0)
        };
        tokio::time::sleep(INTERVAL).await;
    }
}

/// The program's own code and constants. Starting has touched most of them, and running needs few.
fn unchanged_parts_of_files(smaps: &str) -> impl Iterator<Item = Range<usize>> {
    let mut current = None;
    smaps.lines().filter_map(move |line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [addresses, "r--p" | "r-xp", _, _, inode, ..] if inode != "0" => {
            let number = |hex| usize::from_str_radix(hex, 16).ok();
            current = addresses
                .split_once('-')
                .and_then(|(start, end)| Some(number(start)?..number(end)?));
            None
        }
        // The loader writes to some before it protects them, and so does a debugger.
        ["Anonymous:", written, _] => current.take().filter(|_| written == "0"),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_can_be_read_again_is_let_go() {
        let smaps = "\
            1000-3000 r-xp 00000000 fe:00 77 /usr/bin/salt-minion\nRss: 8 kB\nAnonymous: 0 kB\n\
            3000-4000 r--p 00002000 fe:00 77 /usr/bin/salt-minion\nAnonymous: 4 kB\n\
            4000-5000 rw-p 00003000 fe:00 77 /usr/bin/salt-minion\nAnonymous: 0 kB\n\
            5000-6000 r-xp 00000000 00:00 0 [vdso]\nAnonymous: 0 kB\n";
        let parts = unchanged_parts_of_files(smaps).map(|part| (part.start, part.end));
        assert_eq!(parts.collect::<Vec<_>>(), [(0x1000, 0x3000)]);
    }
}
