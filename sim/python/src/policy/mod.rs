//! Policies that are written in Python.

mod views;

use std::sync::Arc;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::{PyClass, intern};
use stagesim_engine::{Catalogue, Child, Claimant, HostedPolicy, Hosting, Policies, Policy};

use self::views::{Call, ClusterView, ComingJob, JobView, PoolView, StageView};
use crate::call::Abort;
use crate::refused;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Rank>()?;
    module.add_class::<StageView>()?;
    module.add_class::<JobView>()?;
    module.add_class::<PoolView>()?;
    module.add_class::<ClusterView>()?;
    module.add_class::<ComingJob>()
}

/// The built-in policies and `own`, for one call. An exception inside one of them goes to `abort`.
pub(crate) fn catalogue(py: Python<'_>, own: &[Py<PyAny>], abort: &Abort) -> PyResult<Policies> {
    own.iter().try_fold(Policies::default(), |policies, object| {
        let traits: Traits = py.import("stagesim._policy")?.call_method1("traits", (object,))?.extract()?;
        if Policies::default().infos().iter().any(|info| info.name == traits.name) {
            let name = traits.name;
            return Err(refused(format!("{name} is a built-in mode; give your policy another `name`")));
        }
        Ok(policies.with_hosted(Arc::new(PythonPolicy { object: object.clone_ref(py), traits, abort: abort.clone() })))
    })
}

/// A place in the order, for when one number is not enough.
///
/// A lower `tier`, from 0 to 255, goes first whatever the values. `by_name` settles ties by name, as Spark's FAIR does.
#[pyclass(frozen, module = "stagesim")]
struct Rank(stagesim_engine::Rank);

#[pymethods]
impl Rank {
    #[new]
    #[pyo3(signature = (value, *, tier = 0, by_name = false))]
    fn new(value: f64, tier: i64, by_name: bool) -> PyResult<Self> {
        let bad_tier = |_| PyValueError::new_err(format!("a rank's tier is from 0 to 255, not {tier}"));
        let rank = stagesim_engine::Rank::by(value).in_tier(tier.try_into().map_err(bad_tier)?);
        if value.is_nan() {
            return Err(PyValueError::new_err("a rank cannot be NaN; use math.inf for one that goes last"));
        }
        Ok(Self(if by_name { rank.then_by_name() } else { rank }))
    }
}

#[derive(Clone, FromPyObject)]
#[pyo3(from_item_all)]
struct Traits {
    /// In capitals.
    name: String,
    is_oracle: bool,
    ranks_pools: bool,
    caps_jobs: bool,
}

struct PythonPolicy {
    object: Py<PyAny>,
    traits: Traits,
    abort: Abort,
}

impl PythonPolicy {
    /// `None` once the call has been ended, by this policy's exception or otherwise. Its result is then dropped.
    fn attempt<T>(&self, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
        if self.abort.cancel.is_cancelled() {
            return None;
        }
        Python::attach(|py| work(py).map_err(|error| self.abort.raise(error)).ok())
    }

    fn ask_rank<V>(&self, method: &Bound<'_, pyo3::types::PyString>, view: V) -> PyResult<stagesim_engine::Rank>
    where
        V: PyClass + Subject + Copy + for<'py> IntoPyObject<'py>,
    {
        let answer = self.object.bind(method.py()).call_method1(method, (view,))?;
        if let Ok(rank) = answer.cast::<Rank>() {
            return Ok(rank.get().0);
        }
        let complaint = |fix| self.complaint(&method.to_string(), &answer, &view, fix);
        match answer.extract::<f64>() {
            Ok(value) if value.is_nan() => Err(PyValueError::new_err(complaint("use math.inf for one that goes last"))),
            Ok(value) => Ok(stagesim_engine::Rank::by(value)),
            Err(_) => Err(PyTypeError::new_err(complaint("return one number, or stagesim.Rank(value, tier=...)"))),
        }
    }

    fn complaint(&self, method: &str, answer: &Bound<'_, PyAny>, about: &dyn Subject, fix: &str) -> String {
        format!("`{method}` of policy {} returned {answer:?} for {}; {fix}", self.traits.name, about.words())
    }
}

/// What a policy is asked about.
trait Subject {
    /// Such as "job `etl`". Only during the call.
    fn words(&self) -> String;
}

impl Policy for PythonPolicy {
    fn name(&self) -> &str {
        &self.traits.name
    }

    fn rank(&self, child: &Child<'_>) -> stagesim_engine::Rank {
        let rank = self.attempt(|py| match child.stage() {
            Some(stage) => Call::for_stage(stage, self.traits.is_oracle, |it| self.ask_rank(intern!(py, "rank"), it)),
            None => Call::for_pool(child, self.traits.is_oracle, |it| self.ask_rank(intern!(py, "rank_pool"), it)),
        });
        rank.unwrap_or(stagesim_engine::Rank::by(0.0))
    }

    fn max_cores(&self, job: &Claimant<'_>) -> Option<f64> {
        let ask = |py: Python<'_>, job: JobView| {
            let answer = self.object.bind(py).call_method1(intern!(py, "max_cores"), (job,))?;
            let complaint =
                || self.complaint("max_cores", &answer, &job, "return a number that is 0 or more, or None for no cap");
            match answer.extract::<Option<f64>>() {
                Ok(cores) if cores.is_none_or(|cores| cores >= 0.0) => Ok(cores),
                Ok(_) => Err(PyValueError::new_err(complaint())),
                Err(_) => Err(PyTypeError::new_err(complaint())),
            }
        };
        let Traits { caps_jobs, is_oracle, .. } = self.traits;
        caps_jobs.then(|| self.attempt(|py| Call::for_job(*job, is_oracle, |job| ask(py, job)))?)?
    }

    fn ignores_pools(&self) -> bool {
        !self.traits.ranks_pools
    }
}

impl HostedPolicy for PythonPolicy {
    fn fork(&self) -> Arc<dyn HostedPolicy> {
        let copy =
            self.attempt(|py| Ok(py.import("stagesim._policy")?.call_method1("fork", (&self.object,))?.unbind()));
        // Without a copy the call has ended, and the object is never asked.
        let object = copy.unwrap_or_else(|| Python::attach(|py| self.object.clone_ref(py)));
        Arc::new(Self { object, traits: self.traits.clone(), abort: self.abort.clone() })
    }

    /// A worker thread would otherwise make and drop a Python thread state for every question. Python still hands the
    /// GIL to other threads every few milliseconds.
    fn enter(&self, steps: &mut dyn FnMut()) {
        Python::attach(|py| self.abort.interruptible(py, steps));
    }
}
