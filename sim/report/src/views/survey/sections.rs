//! The tables, the plot and the notes of a survey.

use stagesim_model::Prices;
use stagesim_model::text::{capitalised, counted};
use stagesim_session::survey::{Cohort, Group, Spending, Survey, Use};
use stagesim_study::Loss;

use super::{Advised, LISTED, amount, name, percent, with_range};
use crate::document::{Block, Cell, Decision, Table};
use crate::files::applications::APPLICATIONS;
use crate::plot::bars::Stacks;
use crate::plot::{Plot, Subject, Unit, palette};
use crate::text;
use crate::views::signed_percent;

pub(super) const PAGE_ROWS: usize = 200;
/// A rise in mean job time from which advice tells of it.
const NOTICEABLE: f64 = 1.05;

fn words(purpose: Use) -> &'static str {
    match purpose {
        Use::Tasks => "running tasks",
        Use::Driver => "the driver",
        Use::IdleInJobs => "idle during jobs",
        Use::IdleBetweenJobs => "idle between jobs",
        Use::IdleBeforeJobs => "idle before any job",
        Use::IdleAfterJobs => "idle after the last job",
        Use::Unfilled => "unfilled hosts",
    }
}

fn money(value: f64) -> Cell {
    Cell::figure(amount(value), value)
}

fn main_cause(spending: &Spending) -> Cell {
    let cause = spending.main_cause();
    Cell::words(
        cause.map_or(String::new(), |cause| {
            format!("{} ({})", words(cause), percent(spending.share(spending.on(cause))))
        }),
    )
}

pub(super) fn savings(advice: &[Advised]) -> Table {
    let rows = (1u32..).zip(advice).take(LISTED).map(|(rank, (group, cohort, advice))| {
        let [low, saved, high] = advice.saved;
        vec![
            Cell::id(rank),
            Cell::words(name(group)),
            Cell::name(&group.user),
            Cell::count(cohort.runs),
            money(cohort.spending.total()),
            money(saved),
            Cell::figure(format!("{} to {}", amount(low), amount(high)), low),
            main_cause(&cohort.spending),
        ]
    });
    let table = Table::new(["#", "Application", "User", "Runs", "Cost", "Saving", "Range", "Main cause"], rows);
    table.without_blank_columns().part_of(advice.len(), "the largest", APPLICATIONS)
}

fn checked_runs(cohort: &Cohort) -> String {
    match (cohort.checked, cohort.runs) {
        (1, 1) => "its one run".into(),
        (checked, runs) if checked == runs => format!("its {runs} runs, each of which was checked"),
        (checked, runs) => format!("the {checked} of its {runs} runs that could be checked"),
    }
}

fn conditions((group, cohort, advice): &Advised) -> Vec<String> {
    let later = group.has_moved_on_from(cohort).then(|| {
        format!(
            "A later run had other settings. This advice is for the settings of {}.",
            text::clipped(&cohort.example, 80)
        )
    });
    advice.settings.conditions.iter().cloned().chain(later).collect()
}

/// What the page shows in the place of [`settings`].
pub(super) fn decision<'a>((rank, advised @ (group, cohort, advice)): (usize, &Advised)) -> Block<'a> {
    let settings = &advice.settings;
    let [low, time, high] = settings.app_time.map(|factor| signed_percent(factor - 1.0));
    let worst = if cohort.checked > 1 { " in the worst run" } else { "" };
    let slower = [("Run time", settings.app_time[1]), ("Mean job time", settings.mean_job)].into_iter();
    let slower = slower.filter(|(_, factor)| *factor >= 1.0 + Loss::NOTABLE);
    let worse = Vec::from_iter(slower.map(|(name, factor)| format!("{name}: {}.", signed_percent(factor - 1.0))));
    let flags = Some(settings.flags.replace(" --", " \\\n--")).filter(|flags| !flags.is_empty());
    Block::Decision(Decision {
        title: format!("{rank}. {}", name(group)),
        notes: flags
            .is_none()
            .then(|| format!("Use {}.", settings.words))
            .into_iter()
            .chain(conditions(advised))
            .collect(),
        files: Vec::from_iter(flags.map(|flags| ("spark-submit flags", flags))),
        range: vec![
            format!("It saves {} over {}.", with_range(advice.saved), checked_runs(cohort)),
            format!("Run time changes by {time} ({low} to {high}){worst}."),
        ],
        worse: if worse.is_empty() { crate::views::decision::worse(&[]) } else { worse },
    })
}

pub(super) fn settings<'a>((rank, advised @ (group, cohort, advice)): (usize, &Advised)) -> Vec<Block<'a>> {
    let (settings, runs) = (&advice.settings, checked_runs(cohort));
    let [low, time, high] = settings.app_time.map(|factor| signed_percent(factor - 1.0));
    let worst = if cohort.checked > 1 { " in the worst run" } else { "" };
    let jobs = (settings.mean_job > NOTICEABLE)
        .then(|| format!(", and mean job time by {}", signed_percent(settings.mean_job - 1.0)));
    let lead = format!(
        "{rank}. {}: saves {} over {runs}. Run time changes by {time} ({low} to {high}){worst}{}.",
        name(group),
        with_range(advice.saved),
        jobs.unwrap_or_default(),
    );
    let paste = if settings.flags.is_empty() {
        format!("Use {}.", settings.words)
    } else {
        settings.flags.replace(" --", " \\\n   --")
    };
    vec![Block::Text(lead), Block::File("spark-submit flags", format!("   {paste}")), Block::List(conditions(advised))]
}

fn by_cost(survey: &Survey) -> Vec<&Group> {
    let mut groups: Vec<&Group> = survey.groups().collect();
    groups.sort_by(|a, b| b.spending.total().total_cmp(&a.spending.total()));
    groups
}

pub(super) fn costliest(survey: &Survey, most: usize) -> Table {
    let rows = by_cost(survey).into_iter().take(most).map(|group| {
        let spending = &group.spending;
        vec![
            Cell::words(name(group)),
            Cell::name(&group.user),
            Cell::count(group.runs),
            money(spending.total()),
            Cell::percent(survey.spending.share(spending.total())),
            Cell::percent(spending.idle_share()),
            main_cause(spending),
        ]
    });
    let table = Table::new(["Application", "User", "Runs", "Cost", "Share", "Idle", "Main cause"], rows);
    table.without_blank_columns().part_of(survey.groups().len(), "the costliest", APPLICATIONS)
}

pub(super) fn spending_plot(survey: &Survey) -> Option<Plot> {
    use palette::{BLUE, GREY, ORANGE, PINK, SAND, SKY, VERMILION};
    let colours = [BLUE, SKY, SAND, ORANGE, PINK, VERMILION, GREY];
    let stacks = Stacks {
        subject: Subject::Causes,
        title: "What the costliest applications paid for".into(),
        subtitle: "Over all of their runs. Tasks and the driver are work, and the rest is idle.".into(),
        parts: Use::ALL.into_iter().map(|purpose| words(purpose).into()).zip(colours).collect(),
        measure: ("Cost", Unit::Plain),
        rows: by_cost(survey).into_iter().take(LISTED).map(|group| (name(group), group.spending.0.into())).collect(),
    };
    (survey.spending.total() > 0.0).then(|| stacks.plot())
}

pub(super) fn slowdowns(survey: &Survey, most: usize) -> Table {
    let all = survey.slowdowns();
    let change = |factor: Option<f64>| factor.map_or(Cell::blank(), |it| Cell::figure(signed_percent(it - 1.0), it));
    let rows = all.iter().take(most).map(|(group, slowdown)| {
        vec![
            Cell::words(name(group)),
            Cell::name(&slowdown.file),
            Cell::duration(slowdown.busy_ms[1]),
            Cell::duration(slowdown.busy_ms[0]),
            Cell::count(slowdown.earlier_runs as u64),
            change(slowdown.task_time),
            change(slowdown.bytes_read),
            Cell::words(if slowdown.settings_changed { "changed" } else { "the same" }),
        ]
    });
    let header =
        ["Application", "Latest run", "Jobs took", "Before", "Earlier runs", "Task time", "Data read", "Settings"];
    Table::new(header, rows).without_blank_columns().part_of(all.len(), "those that lost most", "summary.json")
}

pub(super) fn unchecked(survey: &Survey) -> Table {
    let rows = survey
        .unchecked
        .iter()
        .map(|(why, (runs, cost))| vec![Cell::words(capitalised(why)), Cell::count(*runs), money(*cost)]);
    Table::new(["Reason", "Runs", "Cost"], rows)
}

pub(super) fn unreadable(survey: &Survey, most: usize) -> Table {
    let named = survey.first_unreadable.iter().take(most);
    let rows = named.map(|(file, cause)| vec![Cell::name(file), Cell::words(text::clipped(cause, 160))]);
    Table::new(["File", "Cause"], rows).part_of(survey.unreadable as usize, "the first", APPLICATIONS)
}

pub(super) fn method(survey: &Survey, prices: &Prices) -> Vec<String> {
    const STRAYS_NAMED: usize = 3;
    let rates = match prices {
        Prices::Rates { core, gb: 0.0 } => format!("at {core} a core-hour"),
        Prices::Rates { core, gb } => format!("at {core} a core-hour and {gb} a GB-hour"),
        Prices::Hosts { chosen: Some(name), .. } => format!("packed on whole hosts of type {}", text::name(name)),
        Prices::Hosts { .. } => "packed on whole hosts of the first instance type that is large enough".into(),
    };
    let mut notes = vec![
        format!("The cost covers the driver and the executors for as long as each log shows them, {rates}."),
        "Savings are simulated. They may lengthen the run by up to 5%, and the average job by up to 10%. Nine in ten real runs should fall in each range.".into(),
        "Only fewer executors and dynamic allocation were tried. `stagesim tune LOG` searches further, and lists its assumptions.".into(),
    ];
    notes.extend((survey.unfinished > 0).then(|| {
        format!("The cost of {} that never ended is counted up to the last event.", counted(survey.unfinished, "run"))
    }));
    notes.extend((survey.strays > 0).then(|| {
        let names: Vec<String> = survey.first_strays.iter().take(STRAYS_NAMED).map(|file| text::name(file)).collect();
        let more = if survey.strays > names.len() as u64 { ", ..." } else { "." };
        format!("Skipped {} with no Spark events: {}{more}", counted(survey.strays, "file"), names.join(", "))
    }));
    notes
}
