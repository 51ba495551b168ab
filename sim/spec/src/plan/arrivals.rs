//! When the jobs of a template arrive.

use stagesim_model::random::Stream;
use stagesim_model::{Ms, limits};

use super::distribution::{Distribution, exponential};

#[derive(Clone, Debug)]
pub struct Arrivals {
    pub process: Process,
    pub count: Option<u32>,
    pub until: Option<Ms>,
}

#[derive(Clone, Debug)]
pub enum Process {
    Periodic {
        every: Distribution,
    },
    Poisson {
        mean_gap: f64,
    },
    /// Job k belongs to the user of job k - `users`.
    Closed {
        users: u32,
        think: Distribution,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Start {
    At(Ms),
    /// `gap` after the end of an earlier arrival of the same template.
    After {
        arrival: u32,
        gap: Ms,
    },
}

impl Arrivals {
    pub fn is_random(&self) -> bool {
        match &self.process {
            Process::Periodic { every: gaps } | Process::Closed { think: gaps, .. } => !gaps.is_constant(),
            Process::Poisson { .. } => true,
        }
    }

    /// At least one start and at most `most`, from the template's time `from` on.
    pub(crate) fn starts(&self, from: Ms, most: usize, stream: &mut Stream) -> Vec<Start> {
        // Kept unrounded, so that short gaps add up to their rate.
        let mut elapsed = 0.0;
        let starts = (0..self.count.unwrap_or(u32::MAX)).map(|index| {
            match &self.process {
                Process::Periodic { every } if index > 0 => elapsed += every.draw(stream) as f64,
                Process::Poisson { mean_gap } => elapsed += exponential(stream, *mean_gap),
                Process::Closed { users, think } if index >= *users => {
                    return Start::After { arrival: index - users, gap: think.draw(stream) };
                }
                Process::Periodic { .. } | Process::Closed { .. } => {}
            }
            Start::At(from.saturating_add(elapsed.round() as Ms).min(limits::TIME + 1))
        });
        let is_late = |start: &Start| matches!((start, self.until), (Start::At(at), Some(until)) if *at >= until);
        let in_time = starts.enumerate().take_while(|(index, start)| *index == 0 || !is_late(start));
        in_time.take(most).map(|(_, start)| start).collect()
    }
}
