//! What was wrong with a log, counted, and the warnings that say so.

use stagesim_model::Problem;
use stagesim_model::text::counted;

#[derive(Debug, Default)]
pub(crate) struct Damage {
    /// Lines that are no event, or an event that cannot be read.
    pub bad_lines: u64,
    pub first_bad_line: u64,
    /// Files that stop within a line.
    pub cut_lines: u64,
    /// Files that stop within a compressed block, or have a corrupt one.
    pub broken_streams: u64,
    pub missing_parts: u64,
    pub compacted: bool,

    /// Jobs that never ended, and came after all others had.
    pub late_unfinished_jobs: u64,
    /// Jobs that never ended, and ran while a finished one did.
    pub endless_jobs: u64,
    /// Stages that no later stage names as its parent.
    pub unlinked_stages: u64,
    /// Stages that went to other hosts sooner than the locality wait allows, if the replay follows them in that.
    pub impatient_stages: u64,
    /// Jobs whose start or end was taken from their stages.
    pub mended_jobs: u64,
    /// Jobs with neither a start nor a stage.
    pub traceless_jobs: u64,
    /// Task ends without usable times, or outside their stage.
    pub unusable_tasks: u64,
    /// Task ends with a reason that Spark does not give.
    pub unknown_ends: u64,
    pub filled_tasks: u64,
    pub filled_stages: u64,
    /// Executors that ran tasks and were never added.
    pub unannounced_executors: u64,
    /// Executors that were removed, and neither added nor used.
    pub unknown_executors: u64,
    pub no_version: bool,
    pub no_settings: bool,
    pub unusable_settings: Vec<&'static str>,
    /// Keys that the log's release of Spark did not read.
    pub ignored_settings: Vec<Problem>,
}

impl Damage {
    pub(crate) fn bad_line(&mut self, line: u64) {
        if self.bad_lines == 0 {
            self.first_bad_line = line;
        }
        self.bad_lines += 1;
    }

    pub(crate) fn warnings(&self) -> Vec<Problem> {
        const PARTIAL: &str = "the rest was used; if the application was still running, try again when it has ended";
        const DROPPED: &str = "a busy driver drops events: raise spark.scheduler.listenerbus.eventqueue.capacity";
        let bad_lines = format!("skipped # with no readable event, the first at line {}", self.first_bad_line);
        let filled = format!("filled in # missing from {}", counted(self.filled_stages, "stage"));
        let counts: [(u64, &str, &str, &str); 15] = [
            (self.bad_lines, "line", &bad_lines, "the rest was used"),
            (self.cut_lines, "file", "dropped the last line of #, since it is cut short", PARTIAL),
            (self.broken_streams, "file", "the compressed data of # is cut short or corrupt", PARTIAL),
            (self.missing_parts, "part", "the log lacks #", "copy the whole folder to replay every job"),
            (
                self.late_unfinished_jobs,
                "job",
                "left out # that never ended in the log",
                "no finished job ran at that time",
            ),
            (
                self.endless_jobs,
                "job",
                "the log has # that never ended",
                "the replay keeps the cores taken until the other jobs are done, and counts those jobs in no figure",
            ),
            (
                self.unlinked_stages,
                "stage",
                "the log does not say what reads the output of #",
                "it is taken to be the job's next stage in time",
            ),
            (
                self.impatient_stages,
                "stage",
                "the log disagrees with its locality wait: in #, tasks went to other hosts sooner than that allows",
                "the replay follows the launches, and does not wait",
            ),
            (self.mended_jobs, "job", "the start or end of # is missing, and was taken from the stages", DROPPED),
            (self.traceless_jobs, "job", "left out # of which too few events are left", DROPPED),
            (self.unusable_tasks, "task", "ignored # with impossible times or numbers", "the rest was used"),
            (self.unknown_ends, "task", "the end reason of # is none that Spark gives", "each counts as a failure"),
            (self.filled_tasks, "task", &filled, DROPPED),
            (self.unannounced_executors, "executor", "inferred the cores of # that the log never adds", DROPPED),
            (self.unknown_executors, "unknown executor", "ignored the removal of #", "no task ran there"),
        ];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        let mut warnings: Vec<Problem> = counts
            .map(|(count, noun, cause, fix)| Problem::new(cause.replace('#', &counted(count, noun)), fix))
            .collect();

        const SET_THEM: &str = "set what differs with --conf";
        let flags = [
            (self.compacted, "the log was compacted, which removes finished jobs", "only the jobs left are replayed"),
            (self.no_version, "the log names no Spark version, so the defaults are those of Spark 4", SET_THEM),
            (self.no_settings, "the log holds no settings, so all have their defaults", SET_THEM),
        ];
        warnings
            .extend(flags.into_iter().filter(|(applies, ..)| *applies).map(|(_, cause, fix)| Problem::new(cause, fix)));
        warnings.extend(self.unusable_settings.iter().map(|key| {
            Problem::new(
                format!("the log's value of `{key}` cannot be used, so it has its default"),
                "set it with --conf",
            )
        }));
        warnings.extend(self.ignored_settings.iter().cloned());
        warnings
    }
}
