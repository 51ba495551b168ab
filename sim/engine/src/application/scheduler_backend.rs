//! The application's executors and what is free on each, as Spark's `CoarseGrainedSchedulerBackend` keeps them.

use stagesim_model::{Cluster, Cpus, Demand, GpuShare, HostId, Id, IdVec, PlaceId, RackId};

use super::resource_profile_manager::{Limit, Need};
use crate::messages::{ExecutorInfo, ProfileKey};
use crate::prefetch::prefetch;
use crate::rounds::Refusal;
use crate::trace::ExecutorId;

/// Where an executor is: the three keys of a task set's pending lists.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub executor: ExecutorId,
    pub host: HostId,
    pub rack: Option<RackId>,
}

/// The GPUs of one executor, by position, that a task holds a share of.
pub(crate) type GpuClaim = Vec<u32>;

#[derive(Clone)]
struct ExecutorData {
    site: Site,
    place: PlaceId,
    profile: ProfileKey,
    cores: u32,
    free_cores: Cpus,
    /// False once it drains or has left.
    accepts: bool,
    has_room: bool,
}

/// Which executors had room at some moment.
#[derive(Clone, Default)]
pub(crate) struct Roster {
    joined: usize,
    with_room: Vec<u64>,
}

#[derive(Clone, Default)]
pub(crate) struct Executors {
    states: IdVec<ExecutorId, ExecutorData>,
    pub names: IdVec<ExecutorId, String>,
    /// The free share of each GPU.
    gpus: IdVec<ExecutorId, Vec<u64>>,
    in_place: IdVec<PlaceId, Option<ExecutorId>>,
    /// A bit for each place whose executor has room for a task, so that rounds skip full ones and keep file order.
    with_room: Vec<u64>,
    count_with_room: u32,
    fewest_cpus: Cpus,
    alive_on_host: IdVec<HostId, Vec<ExecutorId>>,
    alive_in_rack: IdVec<RackId, u32>,
    live_cores: u64,
}

impl Executors {
    pub(crate) fn new(cluster: &Cluster, fewest_cpus: Cpus) -> Self {
        Self {
            in_place: cluster.executors.map(|_| None),
            with_room: vec![0; cluster.executors.len().div_ceil(64)],
            fewest_cpus,
            alive_on_host: cluster.hosts.map(|_| Vec::new()),
            alive_in_rack: cluster.racks.map(|_| 0),
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, executor: &ExecutorInfo, cluster: &Cluster) {
        let ExecutorInfo { id, place, host, cores, gpus, profile, .. } = *executor;
        let site = Site { executor: id, host, rack: cluster.hosts[host].rack };
        self.states.push(ExecutorData {
            site,
            place,
            profile,
            cores,
            free_cores: Cpus::whole(cores),
            accepts: true,
            has_room: false,
        });
        self.names.push(executor.name.clone());
        self.gpus.push(vec![GpuShare::ONE.0; gpus as usize]);
        self.in_place[place] = Some(id);
        self.alive_on_host[host].push(id);
        site.rack.inspect(|rack| self.alive_in_rack[*rack] += 1);
        self.live_cores += u64::from(cores);
        self.update_room(id);
    }

    pub(crate) fn stop_accepting(&mut self, executor: ExecutorId) {
        self.states[executor].accepts = false;
        self.update_room(executor);
    }

    pub(crate) fn remove(&mut self, executor: ExecutorId) {
        self.stop_accepting(executor);
        let state = &self.states[executor];
        self.in_place[state.place] = None;
        self.alive_on_host[state.site.host].retain(|other| *other != executor);
        state.site.rack.inspect(|rack| self.alive_in_rack[*rack] -= 1);
        self.live_cores -= u64::from(state.cores);
    }

    pub(crate) fn fits(&self, executor: ExecutorId, need: &Need) -> bool {
        let state = &self.states[executor];
        state.free_cores >= need.demand.cpus
            && (state.profile == need.profile || need.any_executor)
            && (need.demand.gpus.0 == 0 || self.find_gpus(executor, need.demand.gpus).is_some())
    }

    /// Why a task does not fit, if it does not.
    pub(crate) fn misfit(&self, executor: ExecutorId, need: &Need) -> Option<Refusal> {
        let state = &self.states[executor];
        (!self.fits(executor, need)).then_some(if state.profile != need.profile && !need.any_executor {
            Refusal::OtherProfile
        } else if state.free_cores < need.demand.cpus {
            Refusal::TooFewCores
        } else {
            Refusal::TooFewGpus
        })
    }

    pub(crate) fn free_cores(&self, executor: ExecutorId) -> Cpus {
        self.states[executor].free_cores
    }

    /// `None` if it has none at all.
    pub(crate) fn free_gpus(&self, executor: ExecutorId) -> Option<f64> {
        let shares = &self.gpus[executor];
        (!shares.is_empty()).then(|| shares.iter().map(|share| *share as f64 / GpuShare::ONE.0 as f64).sum())
    }

    /// The first GPUs that are whole, or the first with a large enough share left.
    fn find_gpus(&self, executor: ExecutorId, amount: GpuShare) -> Option<GpuClaim> {
        let (each, count) = (amount.min(GpuShare::ONE).0, amount.0.div_ceil(GpuShare::ONE.0) as usize);
        let free = (0..).zip(&self.gpus[executor]).filter(|(_, share)| **share >= each);
        Some(free.map(|(gpu, _)| gpu).take(count).collect::<GpuClaim>()).filter(|claim| claim.len() == count)
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, executor: ExecutorId, demand: Demand) -> Option<GpuClaim> {
        let state = &mut self.states[executor];
        debug_assert!(state.accepts && state.free_cores >= demand.cpus, "a task launches only on free cores");
        state.free_cores.0 -= demand.cpus.0;
        self.update_room(executor);
        if demand.gpus.0 == 0 {
            return None;
        }
        let claim = self.find_gpus(executor, demand.gpus).expect("the task fits");
        claim.iter().for_each(|gpu| self.gpus[executor][*gpu as usize] -= demand.gpus.min(GpuShare::ONE).0);
        Some(claim)
    }

    #[inline(always)]
    pub(crate) fn give_back(&mut self, executor: ExecutorId, demand: Demand, claim: Option<GpuClaim>) {
        let state = &mut self.states[executor];
        state.free_cores.0 += demand.cpus.0;
        debug_assert!(state.free_cores <= Cpus::whole(state.cores), "no core is given back twice");
        self.update_room(executor);
        if let Some(claim) = claim {
            claim.iter().for_each(|gpu| self.gpus[executor][*gpu as usize] += demand.gpus.min(GpuShare::ONE).0);
        }
    }

    fn update_room(&mut self, executor: ExecutorId) {
        let state = &mut self.states[executor];
        let has_room = state.accepts & (state.free_cores >= self.fewest_cpus);
        let had_room = std::mem::replace(&mut state.has_room, has_room);
        self.count_with_room = self.count_with_room + u32::from(has_room) - u32::from(had_room);
        self.with_room[state.place.index() / 64] ^= u64::from(has_room != had_room) << (state.place.index() % 64);
    }

    pub(crate) fn has_room(&self, executor: ExecutorId) -> bool {
        self.states[executor].has_room
    }

    pub(crate) fn count_with_room(&self) -> u32 {
        self.count_with_room
    }

    /// False if it was up to date.
    pub(crate) fn update_roster(&self, roster: &mut Roster) -> bool {
        let differs = roster.joined != self.states.len() || roster.with_room != self.with_room;
        if differs {
            roster.joined = self.states.len();
            roster.with_room.clone_from(&self.with_room);
        }
        differs
    }

    /// Appends the executors with room among the `block`th 64 places. False past the last block.
    pub(crate) fn extend_with_room(&self, block: usize, found: &mut Vec<ExecutorId>) -> bool {
        let Some(mut word) = self.with_room.get(block).copied() else { return false };
        while word != 0 {
            found.extend(self.in_place[PlaceId::from_index(block * 64 + word.trailing_zeros() as usize)]);
            word &= word - 1;
        }
        true
    }

    /// How many such tasks Spark reckons that the executor has room for. It counts GPUs that are in use too.
    pub(crate) fn free_slots(&self, executor: ExecutorId, need: &Need) -> u32 {
        self.slots(executor, self.states[executor].free_cores, need)
    }

    /// How many such tasks the live executors could run at once.
    pub(crate) fn capacity(&self, need: &Need) -> u64 {
        let slots = |executor| self.slots(executor, Cpus::whole(self.states[executor].cores), need);
        self.live().map(|site| u64::from(slots(site.executor))).sum()
    }

    fn slots(&self, executor: ExecutorId, cores: Cpus, need: &Need) -> u32 {
        let gpus = self.gpus[executor].len() as u32;
        match need.limit {
            _ if self.states[executor].profile != need.profile && !need.any_executor => 0,
            Limit::Cores => cores.slots(need.demand.cpus),
            Limit::Gpus => need.demand.slots_by_gpus(gpus),
            Limit::Either => need.demand.slots_by_gpus(gpus).min(cores.slots(need.demand.cpus)),
        }
    }

    /// In file order.
    pub(crate) fn live(&self) -> impl Iterator<Item = Site> {
        self.in_place.iter().flatten().map(|executor| self.states[*executor].site)
    }

    pub(crate) fn site(&self, executor: ExecutorId) -> Site {
        self.states[executor].site
    }

    pub(crate) fn prefetch(&self, executor: ExecutorId) {
        prefetch(&self.states[executor]);
    }

    pub(crate) fn profile(&self, executor: ExecutorId) -> ProfileKey {
        self.states[executor].profile
    }

    pub(crate) fn is_idle(&self, executor: ExecutorId) -> bool {
        self.states[executor].free_cores == Cpus::whole(self.states[executor].cores)
    }

    pub(crate) fn accepts(&self, executor: ExecutorId) -> bool {
        self.states[executor].accepts
    }

    pub(crate) fn is_alive(&self, executor: ExecutorId) -> bool {
        self.in_place[self.states[executor].place] == Some(executor)
    }

    pub(crate) fn any_on_host(&self, host: HostId) -> bool {
        !self.alive_on_host[host].is_empty()
    }

    pub(crate) fn on_host(&self, host: HostId) -> &[ExecutorId] {
        &self.alive_on_host[host]
    }

    /// With `past`, only the executors that the file lists after that one count.
    pub(crate) fn any_room_on(&self, host: HostId, past: Option<ExecutorId>) -> bool {
        let past = past.map(|executor| self.states[executor].place);
        let mut on_host = self.alive_on_host[host].iter().map(|executor| &self.states[*executor]);
        on_host.any(|state| state.has_room && Some(state.place) > past)
    }

    pub(crate) fn any_in_rack(&self, rack: RackId) -> bool {
        self.alive_in_rack[rack] > 0
    }

    pub(crate) fn live_cores(&self) -> u64 {
        self.live_cores
    }
}
