//! Which runs are those of one application, and whether its latest got slower.

use stagesim_model::random::name_key;

use super::Application;

/// Real runs with the same settings are up to 12% apart, so it takes twice that to call one slower.
const SLOWER: f64 = 1.25;
/// Less than this is lost in the start of a JVM.
const LEAST_DELAY_MS: f64 = 5_000.0;

/// The name with `*` for each date, time, long number or id in it. Short numbers stay, so `q26` and `q52` are two.
pub(super) fn family(name: &str) -> String {
    const LONG_NUMBER: usize = 4;
    const LONG_ID: usize = 8;
    let digits = |word: &str| word.bytes().filter(u8::is_ascii_digit).count();
    let is_id = |word: &str| digits(word) > 0 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_stamp = |word: &str| digits(word) > 0 && word.bytes().all(|byte| b"0123456789TZ".contains(&byte));
    let (mut family, mut varies) = (String::new(), false);
    for piece in name.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_hex = word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        if varies && (is_stamp(word) || is_hex) {
            // The month of a date, or the next part of a UUID.
            family.truncate(family.rfind('*').map_or(0, |star| star + 1));
        } else if (is_stamp(word) && digits(word) >= LONG_NUMBER) || (is_id(word) && word.len() >= LONG_ID) {
            (family, varies) = (family + "*", true);
        } else if word.len() - stem.len() >= LONG_ID {
            (family, varies) = (family + stem + "*", true);
        } else {
            (family, varies) = (family + word, false);
        }
        family += &piece[word.len()..];
    }
    family
}

/// What a group keeps of each run that went well.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    id: u64,
    start: u64,
    settings: u64,
    program: u64,
    /// Busy time, task time and bytes read.
    figures: [f64; 3],
}

impl Sample {
    pub(super) fn of(run: &Application) -> Option<Self> {
        let (id, figures) = (name_key(&run.id), [run.busy_ms as f64, run.task_hours, run.bytes_read as f64]);
        let sample = Self { id, start: run.start_ms, settings: run.settings, program: run.program, figures };
        (run.ended && run.failed_jobs == 0 && run.jobs > 0).then_some(sample)
    }

    pub(super) fn is_later_than(&self, others: &Self) -> bool {
        self.start >= others.start
    }
}

/// The latest run of an application, against the median of the earlier ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Slowdown {
    pub file: String,
    pub earlier_runs: usize,
    /// Busy time: usual, and latest.
    pub busy_ms: [u64; 2],
    /// Factors, where the usual is above zero.
    pub task_time: Option<f64>,
    pub bytes_read: Option<f64>,
    /// Whether the run before it had other settings.
    pub settings_changed: bool,
}

/// It has to be slower than each earlier run of the same program. Other attempts of itself do not count.
pub(super) fn slowdown(file: &str, latest: &Sample, all: &[Sample]) -> Option<Slowdown> {
    let is_comparable =
        |run: &&Sample| run.program == latest.program && run.id != latest.id && run.start < latest.start;
    let earlier: Vec<&Sample> = all.iter().filter(is_comparable).collect();
    let previous = earlier.iter().max_by_key(|run| run.start)?;
    let usual = [0, 1, 2].map(|figure| {
        let mut values: Vec<f64> = earlier.iter().map(|run| run.figures[figure]).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2].midpoint(values[(values.len() - 1) / 2])
    });
    let (busy, factor) = (latest.figures[0], |at: usize| (usual[at] > 0.0).then(|| latest.figures[at] / usual[at]));
    let stands_out =
        busy > (usual[0] * SLOWER).max(usual[0] + LEAST_DELAY_MS) && earlier.iter().all(|run| run.figures[0] < busy);
    stands_out.then(|| Slowdown {
        file: file.into(),
        earlier_runs: earlier.len(),
        busy_ms: [usual[0] as u64, busy as u64],
        task_time: factor(1),
        bytes_read: factor(2),
        settings_changed: previous.settings != latest.settings,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_and_ids_do_not_tell_applications_apart_and_short_numbers_do() {
        for (name, expected) in [
            ("etl_2026-03-01", "etl_*"),
            ("load 2026-03-01T04:00:00Z (eu)", "load * (eu)"),
            ("daily20260301", "daily*"),
            ("livy-3f2a9c1e-beef-4a7b-9c3d-0123456789ab-report", "livy-*-report"),
            ("tpcds q26", "tpcds q26"),
            ("größe 3 of 2026", "größe 3 of *"),
        ] {
            assert_eq!(family(name), expected);
        }
    }

    #[test]
    fn a_run_is_slower_only_if_it_stands_out_from_all_earlier_ones() {
        let is_slower = |seconds: &[u64]| {
            let run = |(day, s): (u64, &u64)| Sample {
                id: day,
                start: day,
                settings: 0,
                program: 0,
                figures: [*s as f64 * 1e3; 3],
            };
            let runs: Vec<Sample> = (0..).zip(seconds).map(run).collect();
            slowdown("", runs.last().unwrap(), &runs).is_some()
        };
        assert!(is_slower(&[100, 104, 98, 130]));
        assert_eq!([&[100, 104, 98, 120][..], &[100, 200, 98, 150], &[2, 2, 4], &[100]].map(is_slower), [false; 4]);
    }
}
