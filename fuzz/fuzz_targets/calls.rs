//! A sequence of API calls, with stale handles and numbers of every sort.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| animstage_fuzz::calls::run(data));
