//! Holds the output that a page shows against what a command printed.
//!
//! A line of `...` stands for any number of lines. At the end of a line, ` ...` stands for that line's further sentences.

const CUT: &str = "...";

fn shows_line(shown: &str, printed: &str) -> bool {
    shown == printed.trim_end() || shown.strip_suffix(" ...").is_some_and(|start| printed.starts_with(start))
}

fn shows_lines(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [CUT, rest @ ..] => (0..=printed.len()).any(|skipped| shows_lines(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first().is_some_and(|it| shows_line(line, it)) && shows_lines(rest, &printed[1..]),
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().collect()
}

pub(crate) fn shows(shown: &str, printed: &str) -> bool {
    shows_lines(&lines(shown), &lines(printed))
}

/// The share of their words that two lines have in common.
fn likeness(shown: &str, printed: &str) -> f64 {
    let [shown, printed] = [shown, printed].map(|line| line.split_whitespace().collect::<Vec<_>>());
    let common = shown.iter().filter(|word| printed.contains(word)).count();
    common as f64 / (shown.len() + printed.len() - common.min(printed.len())).max(1) as f64
}

/// The printed line, cut to as many sentences as the shown one had.
fn cut_like(shown: &str, printed: &str) -> String {
    let sentences = shown.strip_suffix(" ...").map(|start| start.matches(". ").count());
    match sentences.and_then(|earlier| printed.match_indices(". ").nth(earlier)) {
        Some((end, _)) => format!("{} {CUT}", &printed[..=end]),
        None => printed.trim_end().to_owned(),
    }
}

/// What to show of `printed` in the place of `shown`. Each stretch between cuts keeps its number of lines, and moves to
/// the printed lines that are most like it. A stretch at the start or the end of the output stays there.
pub(crate) fn refreshed(shown: &str, printed: &str) -> String {
    let (shown, printed) = (lines(shown), lines(printed));
    let stretches: Vec<_> = shown.split(|line| *line == CUT).collect();
    let (mut fresh, mut rest) = (Vec::new(), &printed[..]);
    for (index, stretch) in stretches.iter().enumerate() {
        let is_last = index + 1 == stretches.len();
        if stretch.is_empty() && index > 0 {
            continue;
        }
        let score = |start: &usize| stretch.iter().zip(&rest[*start..]).map(|(a, b)| likeness(a, b)).sum::<f64>();
        let starts = if index == 0 { 0..1 } else { 0..rest.len() };
        let start = starts.rev().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or(0);
        let end = if is_last { rest.len() } else { rest.len().min(start + stretch.len()) };
        fresh.extend((start > 0).then(|| CUT.to_owned()));
        let models = stretch.iter().chain(std::iter::repeat(&""));
        fresh.extend(models.zip(&rest[start..end]).map(|(shown, printed)| cut_like(shown, printed)));
        rest = &rest[end..];
    }
    fresh.extend((!rest.is_empty()).then(|| CUT.to_owned()));
    fresh.iter().map(|line| format!("{line}\n")).collect()
}

#[test]
fn only_a_cut_leaves_something_out() {
    let printed = "One. Two.\nb\nc\n";
    for shown in ["One. Two.\nb\nc\n", "One. ...\n...\n", "...\nb\n...\n", "...\nc\n"] {
        assert!(shows(shown, printed), "{shown}");
    }
    for shown in ["", "One.\n...\n", "One. Two.\nb\n", "b\n...\n", "...\nc\n...\nb\n...\n"] {
        assert!(!shows(shown, printed), "{shown}");
    }
}

#[test]
fn a_refresh_keeps_the_cuts() {
    let printed = "It takes 6 s. That is long.\nA new line.\n\nJob times\n  etl 6 s\n\nAssumptions\n";
    for (shown, fresh) in [
        ("It took 5 s. ...\n...\nJob times\n  etl 5 s\n...\n", "It takes 6 s. ...\n...\nJob times\n  etl 6 s\n...\n"),
        ("...\n  etl 5 s\n...\n", "...\n  etl 6 s\n...\n"),
        ("It took 5 s.\n", printed),
    ] {
        assert_eq!(refreshed(shown, printed), fresh);
        assert!(shows(fresh, printed));
    }
}
