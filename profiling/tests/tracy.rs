//! The Tracy client is off until it is started, and then reachable from this machine only.
#![cfg(all(feature = "tracy", target_os = "linux"))]

use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::{Duration, Instant};

use animstage_profiling::{frame_mark, plot, start_tracy, tracy_connected};

/// The local address of each socket that this process has in the kernel's table for `protocol`.
fn own_sockets(protocol: &str) -> Vec<IpAddr> {
    let descriptors = fs::read_dir("/proc/self/fd").unwrap().flatten();
    let links: Vec<_> = descriptors
        .filter_map(|fd| fs::read_link(fd.path()).ok())
        .collect();
    let table = |suffix| fs::read_to_string(format!("/proc/self/net/{protocol}{suffix}"));
    let tables = table("").unwrap() + &table("6").unwrap_or_default();
    tables
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter(|row| links.contains(&format!("socket:[{}]", row[9]).into()))
        .map(|row| address(row[1].split(':').next().unwrap()))
        .collect()
}

/// The kernel prints an address as 32-bit words in the machine's byte order.
fn address(hex: &str) -> IpAddr {
    let word = |at: usize| {
        u32::from_str_radix(&hex[at..at + 8], 16)
            .unwrap()
            .to_ne_bytes()
    };
    if hex.len() == 8 {
        return Ipv4Addr::from(word(0)).into();
    }
    let bytes: [u8; 16] = [0, 8, 16, 24].map(word).concat().try_into().unwrap();
    Ipv6Addr::from(bytes).to_canonical()
}

#[test]
fn listens_only_when_started_and_only_on_loopback() {
    let evaluated = std::cell::Cell::new(0.0);
    let frame = || {
        plot!("evaluated", evaluated.replace(evaluated.get() + 1.0));
        frame_mark();
    };
    frame();
    assert_eq!((evaluated.get(), own_sockets("tcp")), (0.0, vec![]));

    start_tracy().unwrap();
    assert!(start_tracy().is_err());
    frame();
    assert_eq!((evaluated.get(), tracy_connected()), (1.0, false));

    let start = Instant::now();
    while own_sockets("tcp").is_empty() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "the client never listened"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
    // A socket for broadcasts would be opened just after the listener.
    std::thread::sleep(Duration::from_millis(300));
    let listeners = own_sockets("tcp");
    assert!(listeners.iter().all(IpAddr::is_loopback), "{listeners:?}");
    assert_eq!(own_sockets("udp"), Vec::<IpAddr>::new());
}
