//! An episode of the Gymnasium environment.

use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use stagesim_engine::episode::{self, CLUSTER_COLUMNS, EpisodeOptions, Objective, Observation, STAGE_COLUMNS, Status};
use stagesim_session::Session;

use crate::answer::Answer;
use crate::call::{self, Abort};
use crate::refused;
use crate::reports::Ran;
use crate::scenario::Scenario;

#[pyclass(module = "_stagesim.native")]
pub(crate) struct Episode {
    scenario: Scenario,
    /// Never locked: it only makes the class `Sync`, and PyO3 sees to it that one thread at a time has `&mut self`.
    episode: Mutex<episode::Episode>,
    options: EpisodeOptions,
    /// That of the scenario's Python policies.
    abort: Abort,
    buffers: Observation,
}

impl Episode {
    fn inner(&mut self) -> &mut episode::Episode {
        self.episode.get_mut().expect("it is never locked")
    }
}

#[pymethods]
impl Episode {
    #[classattr]
    const MOST_VALUE: f32 = episode::MOST_VALUE;
    #[classattr]
    const STAGE_COLUMNS: [&'static str; STAGE_COLUMNS.len()] = STAGE_COLUMNS;
    #[classattr]
    const CLUSTER_COLUMNS: [&'static str; CLUSTER_COLUMNS.len()] = CLUSTER_COLUMNS;

    #[new]
    fn new(
        py: Python<'_>,
        scenario: &Scenario,
        seed: u64,
        max_stages: usize,
        max_edges: usize,
        oracle: bool,
        by_makespan: bool,
    ) -> PyResult<Self> {
        let objective = if by_makespan { Objective::Makespan } else { Objective::JobTime };
        let (options, abort) = (EpisodeOptions { max_stages, max_edges, oracle, objective }, Abort::default());
        let session = Session { seed, ..scenario.session(py, &abort)? };
        let episode = call::long(py, &abort, |_| session.episode(options))?.into();
        Ok(Self { scenario: scenario.clone(), episode, options, abort, buffers: Observation::default() })
    }

    /// The cores of all the executors that the scenario can have.
    #[staticmethod]
    fn most_cores(py: Python<'_>, scenario: &Scenario) -> PyResult<u64> {
        let model = scenario.ask(py, |session, _| session.model())?;
        Ok(model.cluster.executors.iter().map(|executor| u64::from(executor.cores)).sum())
    }

    /// The reward, whether the row was in the mask, whether the run has finished, and why it is stuck if it is.
    fn step(&mut self, py: Python<'_>, row: i64, cores: i64) -> PyResult<(f64, bool, bool, Option<String>)> {
        let abort = self.abort.clone();
        if abort.cancel.is_cancelled() {
            return Err(refused("an exception has ended this episode and its copies; call reset"));
        }
        let check = &mut || {
            py.detach(|| {});
            py.check_signals().unwrap_or_else(|error| abort.raise(error));
            abort.cancel.check()
        };
        let cores = cores.clamp(0, u32::MAX.into()) as u32;
        let step = self.inner().step(row.try_into().unwrap_or(usize::MAX), cores, check);
        abort.check()?;
        let status = self.inner().status();
        let stuck = if let Status::Stuck(problem) = status { Some(problem.to_string()) } else { None };
        Ok((0.0 - step.cost_ms as f64, step.was_valid, *status == Status::Finished, stuck))
    }

    /// The arrays end to end and padded: the stages, the cluster, the edges and the mask.
    fn observe<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        self.episode.get_mut().expect("it is never locked").observe(&mut self.buffers);
        let Observation { stages, action_mask, edges, cluster } = &self.buffers;
        let EpisodeOptions { max_stages, max_edges, .. } = self.options;
        let cluster_at = 4 * max_stages * STAGE_COLUMNS.len();
        let edges_at = cluster_at + 4 * cluster.len();
        let mask_at = edges_at + 8 * max_edges;
        PyByteArray::new_with(py, mask_at + max_stages, |bytes| {
            write(bytes, stages.as_flattened(), f32::to_ne_bytes);
            write(&mut bytes[cluster_at..], cluster, f32::to_ne_bytes);
            // Each unused edge is two times -1.
            bytes[edges_at..mask_at].fill(0xff);
            write(&mut bytes[edges_at..], edges.as_flattened(), i32::to_ne_bytes);
            write(&mut bytes[mask_at..], action_mask, |is_open| [is_open.into()]);
            Ok(())
        })
    }

    #[getter]
    fn tasks_launched(&mut self) -> usize {
        self.inner().tasks_launched()
    }

    #[getter]
    fn pool_names(&mut self) -> Vec<&str> {
        self.inner().pools()
    }

    #[getter]
    fn job_names(&mut self) -> Vec<&str> {
        self.inner().job_names().collect()
    }

    fn result(&mut self, py: Python<'_>) -> PyResult<Answer> {
        let trace = self.inner().trace().map_err(refused)?;
        let model = self.inner().model().clone();
        let result = self.scenario.ask(py, |session, _| Ok(session.episode_result(model, trace)))?;
        Ok(Answer::new(Ran { result, declines: false }, Vec::new()))
    }

    fn __deepcopy__(&mut self, _memo: Bound<'_, PyAny>) -> PyResult<Self> {
        let (episode, scenario, abort) = (self.inner().clone().into(), self.scenario.clone(), self.abort.clone());
        // A Python policy is copied too, which can raise.
        abort.check()?;
        Ok(Self { scenario, episode, options: self.options, abort, buffers: Observation::default() })
    }
}

fn write<T: Copy, const N: usize>(bytes: &mut [u8], values: &[T], encode: impl Fn(T) -> [u8; N]) {
    bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(slot, value)| *slot = encode(*value));
}
