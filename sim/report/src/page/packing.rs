//! Fits the runs of a page into its size. Where all does not fit, a run keeps its first jobs and its first attempts.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::json;
use stagesim_study::Cause;

use super::{blocks, data};
use crate::exhibit::{Exhibit, Exhibition};
use crate::plot::palette;
use crate::records::Records;
use crate::text::markup;

/// What all runs together, with their offer rounds, may take of the page's 15 MB.
const BUDGET: usize = 14_400_000;
/// Hardly any job or attempt packs into fewer bytes, so packing more of them would be wasted.
const LEAST_JOB: usize = 16;
const LEAST_TASK: usize = 3;

pub(super) fn write(
    Exhibition { choices, main, against, job, taken }: &Exhibition,
    out: &mut impl Write,
) -> io::Result<()> {
    let causes = Cause::ALL.map(|cause| {
        json!({ "name": cause.name(), "words": cause.words(), "colour": palette::variable(palette::of_cause(cause)) })
    });
    let listed = Vec::from_iter(choices.iter().map(|choice| json!({ "key": choice.key, "label": choice.label })));
    let contents = json!({ "choices": listed, "main": main, "against": against, "job": job, "causes": causes });
    writeln!(out, "<div id=\"timeline\" aria-busy=\"true\">")?;
    writeln!(out, "<p class=\"note\">The timeline appears here where scripts may run.</p>\n</div>")?;
    writeln!(out, "<div id=\"runs\" hidden>\n{}", data::block(&serde_json::to_vec(&contents)?)?)?;

    let carried = Vec::from_iter(choices.iter().filter_map(|choice| Some((&choice.key, choice.exhibit.as_deref()?))));
    let mut left = BUDGET.saturating_sub(*taken);
    for (done, (key, exhibit)) in carried.iter().enumerate() {
        let packed = pack(*exhibit, left / (carried.len() - done))?;
        left = left.saturating_sub(packed.len());
        writeln!(out, "<div data-run=\"{}\">\n{packed}</div>", markup(key))?;
    }
    writeln!(out, "</div>")
}

/// Three blocks: the parts that are laid out here, the tables and the tasks.
fn pack(run: &dyn Exhibit, budget: usize) -> io::Result<String> {
    let mut parts = BTreeMap::new();
    for (id, part) in run.parts() {
        let mut html = Vec::new();
        part.iter().try_for_each(|block| blocks::write(block, &mut html))?;
        parts.insert(id, String::from_utf8_lossy(&html).into_owned());
    }
    let parts = data::block(&serde_json::to_vec(&parts)?)?;
    let (jobs, tables) = fit(run.job_count(), budget / 5 * 3, LEAST_JOB, |jobs| run.tables(jobs))?;
    let left = budget.saturating_sub(parts.len() + tables.len());
    let (_, tasks) = fit(run.schedule().bars.len(), left, LEAST_TASK, |most| run.tasks(jobs, most))?;
    Ok(parts + &tables + &tasks)
}

/// As many of `count` things as fit in `budget` bytes, and their block.
fn fit(count: usize, budget: usize, least: usize, first: impl Fn(usize) -> Records) -> io::Result<(usize, String)> {
    let mut count = count.min(budget / least);
    loop {
        let block = data::block(&first(count).into_bytes())?;
        if block.len() <= budget || count == 0 {
            return Ok((count, block));
        }
        count = count * (budget / 100 * 95) / block.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_is_cut_and_what_fits_is_whole() {
        let scattered = Vec::from_iter((0..10_000u64).map(|n| n.pow(3).wrapping_mul(2_654_435_761) % 65_521));
        let first = |count: usize| {
            let mut records = Records::default();
            records.table("t", &scattered[..count]).number("n", |n| *n);
            records
        };
        assert_eq!(fit(10_000, 100_000, 1, first).unwrap().0, 10_000);
        let (count, block) = fit(10_000, 10_000, 1, first).unwrap();
        assert!(block.len() <= 10_000 && (2_000..4_000).contains(&count), "{count}");
    }
}
