//! Edits that keep JSON or TOML well formed, so that inputs get past the parser.

use fastrand::Rng;
use std::ops::Range;

const NUMBERS: &str = "0 1 2 3 4 7 -1 0.5 0.001 1e-9 1e-40 100 255 256 5120 5121 5122 5123 5125 \
    5126 16384 65535 65536 86400 1e9 1e15 1e20 3e38 1e39 -3e38 2147483647 4294967295 4294967296 \
    9223372036854775807 18446744073709551615 nan inf true [] {}";

/// Changes a number, a word or a line of the text before the first NUL, and returns the new size.
/// One time in four, libFuzzer changes any bytes instead.
pub fn tokens(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let rng = &mut Rng::with_seed(seed.into());
    let text = data[..size].split(|byte| *byte == 0).next().unwrap_or(&[]);
    match edit(text, rng) {
        Some((range, new)) if size - range.len() + new.len() <= most.min(data.len()) => {
            data.copy_within(range.end..size, range.start + new.len());
            data[range.start..][..new.len()].copy_from_slice(&new);
            size - range.len() + new.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}

fn edit(text: &[u8], rng: &mut Rng) -> Option<(Range<usize>, Vec<u8>)> {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    let is_number = |word: &Range<usize>| matches!(text[word.start], b'0'..=b'9' | b'-');
    let (numbers, words): (Vec<_>, Vec<_>) = runs(text, in_word).into_iter().partition(is_number);
    let lines = runs(text, |byte| byte != b'\n');
    let pick = |among: &[Range<usize>], rng: &mut Rng| rng.choice(among).cloned();
    Some(match rng.u8(..8) {
        0..3 => {
            let number = rng.choice(NUMBERS.split(' ').collect::<Vec<_>>())?;
            (pick(&numbers, rng)?, number.into())
        }
        3 => (pick(&words, rng)?, text[pick(&words, rng)?].to_vec()),
        4 => (pick(&lines, rng)?, Vec::new()),
        5 => {
            let at = pick(&lines, rng)?.start;
            (at..at, [&text[pick(&lines, rng)?], b"\n"].concat())
        }
        _ => return None,
    })
}

/// The longest ranges whose bytes all `belong`.
fn runs(text: &[u8], belong: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut start = 0;
    text.split(|byte| !belong(*byte))
        .map(|run| {
            start += run.len() + 1;
            start - run.len() - 1..start - 1
        })
        .filter(|run| !run.is_empty())
        .collect()
}
