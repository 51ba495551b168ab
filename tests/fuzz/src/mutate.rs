//! Edits of whole numbers, words and lines. They often leave a text valid, which libFuzzer's own seldom do.

use std::ops::Range;

use stagesim_model::random::Stream;

const NUMBERS: &str = "0 0 1 1 2 3 4 7 50 999 -1 0.001 0.5 1e-300 1e15 1e308 2147483648 4294967295 4398046511104 \
                       999999999999999 9223372036854775807 18446744073709551615";

/// `None` leaves the turn to libFuzzer.
pub(crate) fn edited(text: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut random = Stream::new(seed.into(), "edit", [0; 2]);
    let mut below = |bound: usize| random.below(bound.max(1) as u64) as usize;
    let (here, there) = (below(text.len()), below(text.len()));
    let number = |at| run(text, at, u8::is_ascii_digit);
    let word = |at| run(text, at, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let line = |at| run(text, at, |byte| *byte != b'\n');
    let (range, new) = match below(12) {
        0..=2 => (number(here)?, NUMBERS.split(' ').nth(below(NUMBERS.split(' ').count()))?.into()),
        3 => (number(here)?, text[number(there)?].into()),
        4 => (word(here)?, text[word(there)?].into()),
        5 => (line(here)?, Vec::new()),
        6 => (line(here).map(|line| line.start..line.start)?, [&text[line(there)?], b"\n"].concat()),
        _ => return None,
    };
    Some([&text[..range.start], &new, &text[range.end..]].concat())
}

/// The run of such bytes at `at`, or else the next one.
fn run(text: &[u8], at: usize, within: fn(&u8) -> bool) -> Option<Range<usize>> {
    let inside = at + text[at..].iter().position(within)?;
    let before = text[..inside].iter().rev().take_while(|byte| within(byte)).count();
    Some(inside - before..inside + text[inside..].iter().take_while(|byte| within(byte)).count())
}
