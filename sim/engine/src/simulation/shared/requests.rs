//! Which of an application's places are open, which hold a container, and so how many containers it wants.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::shared::SharedApplication;
use stagesim_model::{IdVec, Ms, PlaceId};

use crate::messages::ProfileKey;

pub(super) struct Requests {
    places: IdVec<PlaceId, Place>,
    /// The places that have yet to open, the first one last.
    openings: Vec<(Ms, PlaceId)>,
    shapes: Vec<Shape>,
    /// What dynamic allocation wants of each profile. Without it, every open place is wanted.
    targets: Option<BTreeMap<ProfileKey, u32>>,
}

#[derive(Clone, Copy)]
struct Place {
    shape: usize,
    is_closed: bool,
    is_held: bool,
}

#[derive(Clone)]
struct Shape {
    profile: ProfileKey,
    vacant: BTreeSet<PlaceId>,
    held: u32,
    /// Those of `held` whose places have closed. They count towards no target.
    draining: u32,
    /// How many the manager was last asked for.
    total: u32,
}

impl Requests {
    /// Its driver starts at `start`.
    pub(super) fn new(application: &SharedApplication, start: Ms) -> Self {
        let unused = Shape { profile: ProfileKey::DEFAULT, vacant: BTreeSet::new(), held: 0, draining: 0, total: 0 };
        let mut shapes = vec![unused; application.submission.executors.len()];
        for (request, executor) in application.requests.iter().zip(&application.model.cluster.executors) {
            shapes[request.shape].profile = ProfileKey::of(executor.profile);
        }
        let openings = application.requests.entries().map(|(place, request)| (start + request.opens, place));
        let mut openings: Vec<_> = openings.collect();
        openings.sort_unstable_by(|a, b| b.cmp(a));
        Self {
            places: application.requests.map(|request| Place {
                shape: request.shape,
                is_closed: false,
                is_held: false,
            }),
            openings,
            shapes,
            targets: application.model.is_dynamic().then(BTreeMap::new),
        }
    }

    /// `Ms::MAX` if all have opened.
    pub(super) fn next_opening(&self) -> Ms {
        self.openings.last().map_or(Ms::MAX, |(time, _)| *time)
    }

    pub(super) fn open_until(&mut self, now: Ms) {
        while let Some((_, place)) = self.openings.pop_if(|(time, _)| *time <= now) {
            if !self.places[place].is_closed {
                self.shapes[self.places[place].shape].vacant.insert(place);
            }
        }
    }

    pub(super) fn set_target(&mut self, profile: ProfileKey, total: u32) {
        self.targets.as_mut().expect("only dynamic allocation has targets").insert(profile, total);
    }

    pub(super) fn close(&mut self, id: PlaceId) {
        let place = &mut self.places[id];
        place.is_closed = true;
        self.shapes[place.shape].vacant.remove(&id);
        self.shapes[place.shape].draining += u32::from(place.is_held);
    }

    /// Gives a container of the shape the first vacant place. There is none if the container replaces one whose place
    /// has closed.
    pub(super) fn fill(&mut self, shape: usize) -> Option<PlaceId> {
        let place = self.shapes[shape].vacant.pop_first()?;
        self.places[place].is_held = true;
        self.shapes[shape].held += 1;
        Some(place)
    }

    pub(super) fn vacate(&mut self, id: PlaceId) {
        let place = &mut self.places[id];
        debug_assert!(place.is_held, "a container leaves its place once");
        let shape = &mut self.shapes[place.shape];
        place.is_held = false;
        shape.held -= 1;
        if place.is_closed {
            shape.draining -= 1;
        } else {
            shape.vacant.insert(id);
        }
    }

    pub(super) fn holds_any(&self) -> bool {
        self.shapes.iter().any(|shape| shape.held > 0)
    }

    /// For each shape, how many more containers it wants.
    fn lacking(&self) -> Vec<u32> {
        let Some(targets) = &self.targets else {
            return self.shapes.iter().map(|shape| shape.vacant.len() as u32).collect();
        };
        let mut lacking = vec![0; self.shapes.len()];
        for (profile, target) in targets {
            let shapes = || self.shapes.iter().filter(|shape| shape.profile == *profile);
            let more = target.saturating_sub(shapes().map(|shape| shape.held - shape.draining).sum()) as usize;
            let mut first: Vec<&PlaceId> = shapes().flat_map(|shape| shape.vacant.iter().take(more)).collect();
            first.sort_unstable();
            first.into_iter().take(more).for_each(|place| lacking[self.places[*place].shape] += 1);
        }
        lacking
    }

    /// Tells `want` how many containers of each shape it wants in all.
    pub(super) fn ask(&mut self, mut want: impl FnMut(usize, u32)) {
        for (index, lacking) in self.lacking().into_iter().enumerate() {
            let shape = &mut self.shapes[index];
            shape.total = lacking + shape.held;
            want(index, shape.total);
        }
    }

    /// Whether no grant can come until it asks again.
    pub(super) fn is_met(&self) -> bool {
        self.shapes.iter().all(|shape| shape.held >= shape.total)
    }
}
