//! Opens what `share` is given: logs, scenarios, folders of them, and a shared scenario.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use stagesim_input::{Diagnostics, SharedScenario};
use stagesim_model::text::thousands;
use stagesim_model::{Ms, PolicyInfo, Problem, limits};
use stagesim_spec::Spec;
use stagesim_spec::shared::{ApplicationSpec, SharedSpec};

use crate::input::Contents;
use crate::settings::OnWarnings;
use crate::{Cancel, Error, Input, OnProgress};

/// How Spark starts the name of a log, which then tells less than the application's own name.
const SPARK_S_NAMES: [&str; 5] = ["app-", "application_", "local-", "spark-", "eventlog_v2_"];

/// Whether the path is that of a shared scenario. A pipe is not looked at, since it can be read only once.
pub fn is_shared(path: &Path) -> bool {
    !stagesim_eventlog::sniff_path(path) && stagesim_input::is_shared_scenario_file(path)
}

pub(super) struct Reader<'a, 'w, 'p> {
    pub policies: &'a [PolicyInfo],
    pub cancel: &'a Cancel,
    pub warn: OnWarnings<'w>,
    pub progress: OnProgress<'p>,
}

#[derive(Default)]
pub(super) struct Files {
    pub scenario: Option<SharedSpec>,
    /// Those that are no part of the scenario, in the order given.
    pub applications: Vec<ApplicationSpec>,
    /// When the log of each began, by its driver's clock.
    pub started: Vec<Option<Ms>>,
    pub left_out: Vec<String>,
}

/// What is kept of one application's file.
#[derive(Clone)]
struct Opened {
    spec: Spec,
    started: Option<Ms>,
    user: Option<String>,
}

impl Reader<'_, '_, '_> {
    /// Whatever lies in `skipped` is passed over.
    pub(super) fn read_all(&mut self, paths: &[PathBuf], skipped: Option<&Path>) -> Result<Files, Error> {
        let (mut files, mut known) = (Files::default(), BTreeMap::<&Path, Opened>::new());
        for path in paths {
            let (name, mut piped) = (path.display().to_string(), None);
            if let Some(opened) = known.get(path.as_path()) {
                files.push(name, opened.clone())?;
            } else if is_shared(path) {
                self.read_scenario(path, None, &mut files)?;
            } else if path.is_dir() {
                self.read_folder(path, skipped, &mut files)?;
            } else {
                match (self.open(path, &mut piped), piped) {
                    (_, Some(bytes)) => self.read_scenario(path, Some(bytes), &mut files)?,
                    (opened, None) => files.push(name, known.entry(path).or_insert(opened?).clone())?,
                }
            }
        }
        if files.scenario.is_none() && files.applications.is_empty() {
            let fix = "give event logs, scenarios, or the folder that spark.eventLog.dir names";
            return Err(Problem::new("there is no application to run", fix).into());
        }
        Ok(files)
    }

    fn read_scenario(&mut self, path: &Path, piped: Option<Vec<u8>>, files: &mut Files) -> Result<(), Error> {
        if files.scenario.is_some() {
            let cause = format!("`{}` is a second shared scenario, and there is one cluster", path.display());
            return Err(Problem::new(cause, "move its applications into the first").into());
        }
        let policies = self.policies;
        let open = &mut |path: &Path| match self.open(path, &mut None) {
            Ok(opened) => Ok(opened.spec),
            Err(Error::Refused(faults)) => Err(faults),
            Err(Error::Cancelled) => Err(Diagnostics::from(Problem::new("it was cancelled", "run it again"))),
        };
        let SharedScenario { spec, warnings } = match piped {
            Some(bytes) => SharedScenario::from_bytes("standard input", &bytes, policies, open),
            None => SharedScenario::read(path, policies, open),
        }?;
        (self.warn)(warnings.messages());
        files.scenario = Some(spec);
        Ok(())
    }

    /// Its logs and its `.toml` scenarios, by name. A History Server's folder often holds a log that cannot be replayed,
    /// so such a file is left out, and the answer says so.
    fn read_folder(&mut self, folder: &Path, skipped: Option<&Path>, files: &mut Files) -> Result<(), Error> {
        let mut listed = Vec::new();
        let add = &mut |name: String, path: PathBuf| {
            let is_scenario = path.is_file() && path.extension().is_some_and(|ending| ending == "toml");
            listed.extend((is_scenario || !stagesim_eventlog::is_stray(&path)).then_some((name, path)));
            check_count(listed.len())
        };
        stagesim_eventlog::list_history(folder, skipped, add).map_err(|it| it.about(&folder.display().to_string()))?;
        if let [(_, only)] = &listed[..]
            && only == folder
        {
            // It holds the parts of one log.
            return Ok(files.push(folder.display().to_string(), self.open(folder, &mut None)?)?);
        }
        for (name, path) in listed.into_iter().filter(|(_, path)| !is_shared(path)) {
            match self.open(&path, &mut None) {
                Ok(opened) => files.push(name, opened)?,
                Err(Error::Refused(faults)) => {
                    let first = faults.messages().into_iter().next().unwrap_or_default();
                    (self.warn)(vec![format!("`{name}` is left out: {first}")]);
                    files.left_out.push(name);
                }
                Err(cancelled) => return Err(cancelled),
            }
        }
        Ok(())
    }

    fn open(&mut self, path: &Path, piped: &mut Option<Vec<u8>>) -> Result<Opened, Error> {
        let input = Input::open_or_keep(path, self.policies, self.cancel, self.progress, piped)?;
        let (warnings, started, user) = match &*input.contents {
            Contents::Scenario(scenario) => (scenario.warnings_when_shared().messages(), None, None),
            Contents::Log(log) => {
                let warnings = input.warnings().into_iter().map(|warning| format!("{}: {warning}", input.name));
                (warnings.collect(), log.started, Some(log.user.clone()).filter(|user| !user.is_empty()))
            }
        };
        (self.warn)(warnings);
        Ok(Opened { spec: input.spec, started, user })
    }
}

impl Files {
    fn push(&mut self, file: String, Opened { spec, started, user }: Opened) -> Result<(), Problem> {
        let stem = Path::new(&file).file_stem().map_or(file.clone(), |stem| stem.to_string_lossy().into_owned());
        let own = spec.log.as_ref().map(|log| log.recording.application.name.clone()).filter(|name| !name.is_empty());
        let is_an_id = |start: &&str| {
            stem.strip_prefix(start).is_some_and(|id| id.bytes().filter(u8::is_ascii_digit).count() >= 8)
        };
        let name = own.filter(|_| file == "-" || SPARK_S_NAMES.iter().any(is_an_id)).unwrap_or(stem);
        self.applications.push(ApplicationSpec { user, ..ApplicationSpec::new(name, file, spec) });
        self.started.push(started);
        check_count(self.applications.len())
    }
}

fn check_count(count: usize) -> Result<(), Problem> {
    if count <= limits::APPLICATIONS as usize {
        return Ok(());
    }
    let cause = format!("the applications are past the limit of {}", thousands(limits::APPLICATIONS.into()));
    Err(Problem::new(cause, "give those of one night or one day"))
}
