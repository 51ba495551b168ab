//! Durations and sizes that are drawn from a seed.

use stagesim_model::random::{Stream, name_key};

#[derive(Clone, Debug)]
pub struct Distribution {
    pub law: Law,
    /// Draws outside these are moved onto them.
    pub min: u64,
    pub max: u64,
}

#[derive(Clone, Debug)]
pub enum Law {
    /// From `min` to `max`. A constant has the two equal.
    Uniform,
    Exponential {
        mean: f64,
    },
    LogNormal {
        median: f64,
        sigma: f64,
    },
    /// Its scale is `min`.
    Pareto {
        shape: f64,
    },
    Empirical(std::sync::Arc<[u64]>),
    /// The partition of rank k gets a share of the total in proportion to k to the power of `-exponent`.
    Skewed {
        mean: f64,
        exponent: f64,
    },
}

/// The draws that one named thing makes for one purpose.
pub(crate) fn stream(seed: u64, purpose: &str, name: &str) -> Stream {
    Stream::new(seed, purpose, [name_key(name), 0])
}

pub(crate) fn exponential(stream: &mut Stream, mean: f64) -> f64 {
    -mean * libm::log(stream.unit())
}

impl Distribution {
    pub fn constant(value: u64) -> Self {
        Self { law: Law::Uniform, min: value, max: value }
    }

    pub fn is_constant(&self) -> bool {
        self.min == self.max
    }

    pub fn draw(&self, stream: &mut Stream) -> u64 {
        self.bounded(match &self.law {
            Law::Uniform => return self.min + stream.below((self.max - self.min).saturating_add(1)),
            Law::Exponential { mean } => exponential(stream, *mean),
            Law::LogNormal { median, sigma } => median * libm::exp(sigma * stream.normal()),
            Law::Pareto { shape } => self.min as f64 * libm::pow(stream.unit(), -1.0 / shape),
            Law::Empirical(values) => values[stream.below(values.len() as u64) as usize] as f64,
            // A lone partition has all of the keys.
            Law::Skewed { mean, .. } => *mean,
        })
    }

    /// One value for each partition of the RDD called `name`.
    pub fn draw_each(&self, partitions: u32, seed: u64, purpose: &str, name: &str) -> Vec<u64> {
        let Law::Skewed { mean, exponent } = self.law else {
            let mut stream = stream(seed, purpose, name);
            return (0..partitions).map(|_| self.draw(&mut stream)).collect();
        };
        let weights: Vec<f64> = (1..=partitions).map(|rank| libm::pow(rank.into(), -exponent)).collect();
        let scale = mean * f64::from(partitions) / weights.iter().sum::<f64>();
        let mut values: Vec<u64> = weights.into_iter().map(|weight| self.bounded(weight * scale)).collect();
        // One order for all purposes: the partition with the most keys has the most work, bytes and records.
        stream(seed, "skew", name).shuffle(&mut values);
        values
    }

    fn bounded(&self, value: f64) -> u64 {
        (value.round() as u64).clamp(self.min, self.max)
    }
}
