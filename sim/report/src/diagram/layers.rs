//! Places a small acyclic graph in layers from the top down, with few crossings and no edge through a node.
//!
//! A node stands just above its highest reader. An edge that passes a layer gets a place of its own in it.

use super::Point;

const SWEEPS: usize = 6;
/// The room for an edge that passes a layer.
const LANE: i32 = 14;

pub(crate) struct Graph<'a> {
    pub sizes: &'a [Point],
    /// From a node to one that comes later in `sizes`.
    pub edges: &'a [(usize, usize)],
    /// The first so many nodes have the top layer to themselves, in their order.
    pub entries: usize,
    /// Between neighbours, and the least between layers.
    pub gap: Point,
}

pub(crate) struct Layout {
    pub size: Point,
    /// The top left one of each node.
    pub corners: Vec<Point>,
    /// Of each edge, from the middle of one node's lower side to that of the other's upper side.
    pub routes: Vec<Vec<Point>>,
}

/// A node, or an edge's place in a layer that it passes.
struct Slot {
    layer: usize,
    width: i32,
    /// The slots that it is joined to, above and below.
    joined: [Vec<usize>; 2],
    /// First its position in its layer, and then the x of its middle.
    at: f64,
}

const ABOVE: usize = 0;
const BELOW: usize = 1;

impl Graph<'_> {
    /// The order within each layer does not depend on the sizes.
    pub(crate) fn lay_out(&self) -> Layout {
        let (mut slots, chains) = self.slots();
        let layers = self.order(&mut slots);
        let width = self.spread(&mut slots, &layers);

        let height_of = |layer: &Vec<usize>| layer.iter().filter_map(|slot| self.sizes.get(*slot)).map(|it| it.1).max();
        let mut bands: Vec<(i32, i32)> = Vec::new();
        for layer in &layers {
            // Edges that go far sideways need more height to be told apart.
            let reaches = layer
                .iter()
                .map(|slot| &slots[*slot])
                .flat_map(|slot| slot.joined[ABOVE].iter().map(|above| (slots[*above].at - slot.at).abs()));
            let gap = (reaches.fold(0.0, f64::max) as i32 / 5).clamp(self.gap.1, 4 * self.gap.1);
            let top = bands.last().map_or(0, |(_, bottom)| bottom + gap);
            bands.push((top, top + height_of(layer).unwrap_or(0)));
        }
        let x = |slot: usize| slots[slot].at.round() as i32;
        let band = |slot: usize| bands[slots[slot].layer];
        let route = |chain: &Vec<usize>| {
            let mut points: Vec<Point> =
                chain.iter().flat_map(|it| [(x(*it), band(*it).0), (x(*it), band(*it).1)]).collect();
            points[0].1 += self.sizes[chain[0]].1;
            points.pop();
            points
        };
        Layout {
            size: (width, bands.last().map_or(0, |(_, bottom)| *bottom)),
            corners: self.sizes.iter().enumerate().map(|(node, size)| (x(node) - size.0 / 2, band(node).0)).collect(),
            routes: chains.iter().map(route).collect(),
        }
    }

    /// The nodes come first. With them, the slots that each edge joins.
    fn slots(&self) -> (Vec<Slot>, Vec<Vec<usize>>) {
        let mut heights = vec![0; self.sizes.len()];
        for node in (0..self.sizes.len()).rev() {
            let readers = self.edges.iter().filter(|(from, _)| *from == node);
            heights[node] = readers.map(|(_, to)| heights[*to] + 1).max().unwrap_or(0);
        }
        let top = heights[self.entries..].iter().max().unwrap_or(&0) + usize::from(self.entries > 0);
        heights[..self.entries].fill(top);
        let slot = |layer, width| Slot { layer, width, joined: Default::default(), at: 0.0 };
        let mut slots: Vec<Slot> = heights.iter().zip(self.sizes).map(|(up, size)| slot(top - up, size.0)).collect();
        let chains = self.edges.iter().map(|&(from, to)| {
            let (first, passed) = (slots.len(), slots[from].layer + 1..slots[to].layer);
            slots.extend(passed.map(|layer| slot(layer, LANE)));
            let chain: Vec<usize> = [from].into_iter().chain(first..slots.len()).chain([to]).collect();
            for pair in chain.windows(2) {
                slots[pair[0]].joined[BELOW].push(pair[1]);
                slots[pair[1]].joined[ABOVE].push(pair[0]);
            }
            chain
        });
        let chains = chains.collect();
        (slots, chains)
    }

    /// Sorts each layer by where its neighbours are, going up and down in turn, and keeps the best order found.
    fn order(&self, slots: &mut [Slot]) -> Vec<Vec<usize>> {
        let mut layers = vec![Vec::new(); slots.iter().map(|slot| slot.layer + 1).max().unwrap_or(0)];
        for (index, slot) in slots.iter_mut().enumerate() {
            slot.at = layers[slot.layer].len() as f64;
            layers[slot.layer].push(index);
        }
        let mut best = (usize::MAX, Vec::new());
        for side in [BELOW, ABOVE].repeat(SWEEPS) {
            for layer in sweep(layers.len(), side).filter(|layer| *layer > 0 || self.entries == 0) {
                layers[layer].sort_by(|a, b| wish(slots, *a, side).total_cmp(&wish(slots, *b, side)));
                layers[layer].iter().enumerate().for_each(|(position, slot)| slots[*slot].at = position as f64);
            }
            let count = layers.iter().map(|layer| crossings(slots, layer)).sum();
            if count < best.0 {
                best = (count, layers.clone());
            }
        }
        best.1
    }

    /// Moves each slot as near to its neighbours' middle as its layer allows. Returns the width.
    fn spread(&self, slots: &mut [Slot], layers: &[Vec<usize>]) -> i32 {
        slots.iter_mut().for_each(|slot| slot.at = 0.0);
        for side in [BELOW, ABOVE].repeat(SWEEPS) {
            for layer in sweep(layers.len(), side).map(|layer| &layers[layer]) {
                // With its least distance from the first taken off, each must simply not lie left of the one before.
                let mut edge = 0.0;
                let offsets = Vec::from_iter(layer.iter().map(|slot| {
                    let room = f64::from(slots[*slot].width + self.gap.0);
                    edge += room;
                    edge - room / 2.0
                }));
                let wishes = layer.iter().zip(&offsets).map(|(slot, offset)| wish(slots, *slot, side) - offset);
                for ((slot, offset), at) in layer.iter().zip(&offsets).zip(nearest_ascending(wishes.collect())) {
                    slots[*slot].at = at + offset;
                }
            }
        }
        let left = slots.iter().map(|slot| slot.at - f64::from(slot.width) / 2.0).fold(f64::INFINITY, f64::min);
        slots.iter_mut().for_each(|slot| slot.at -= left);
        slots.iter().map(|slot| slot.at.round() as i32 + (slot.width + 1) / 2).max().unwrap_or(0)
    }
}

/// The layers, each after the one on its `side`.
fn sweep(count: usize, side: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |step| if side == ABOVE { step } else { count - 1 - step })
}

/// The mean place of its neighbours on one side, or its own if it has none.
fn wish(slots: &[Slot], slot: usize, side: usize) -> f64 {
    match &slots[slot].joined[side][..] {
        [] => slots[slot].at,
        others => others.iter().map(|other| slots[*other].at).sum::<f64>() / others.len() as f64,
    }
}

/// Between a layer and the one below it.
fn crossings(slots: &[Slot], layer: &[usize]) -> usize {
    let ends = |slot: &usize| slots[*slot].joined[BELOW].iter().map(|other| slots[*other].at);
    let of_slot = |(position, slot)| {
        ends(slot)
            .map(|end| layer[..position].iter().flat_map(ends).filter(|other| *other > end).count())
            .sum::<usize>()
    };
    layer.iter().enumerate().map(of_slot).sum()
}

/// The ascending values that lie nearest to `wishes`: neighbours that are out of order share their mean.
fn nearest_ascending(wishes: Vec<f64>) -> impl Iterator<Item = f64> {
    let mut groups: Vec<(f64, usize)> = Vec::new();
    for wish in wishes {
        let (mut mean, mut count) = (wish, 1);
        while let Some((before, more)) = groups.pop_if(|(before, _)| *before > mean) {
            mean = (mean * count as f64 + before * more as f64) / (count + more) as f64;
            count += more;
        }
        groups.push((mean, count));
    }
    groups.into_iter().flat_map(|(mean, count)| std::iter::repeat_n(mean, count))
}

#[cfg(test)]
mod tests {
    use stagesim_model::random::Stream;

    use super::*;

    #[test]
    fn a_join_stands_between_its_inputs_and_edges_do_not_cross_needlessly() {
        let edges = [(0, 5), (1, 4), (2, 5), (3, 4), (4, 6), (5, 6)];
        let layout = Graph { sizes: &[(100, 20); 7], edges: &edges, entries: 0, gap: (10, 30) }.lay_out();
        assert_eq!(layout.corners, [(220, 0), (0, 0), (330, 0), (110, 0), (55, 50), (275, 50), (165, 100)]);
    }

    #[test]
    fn no_node_overlaps_another_or_lies_on_an_edge() {
        for seed in 0..100 {
            let mut draws = Stream::new(seed, "test graph", [0, 0]);
            let sizes = Vec::from_iter((0..12).map(|_| (20 + draws.below(200) as i32, 10 + draws.below(90) as i32)));
            let edges = Vec::from_iter(
                (0..18).map(|nth| (nth % 11, 1 + nth % 11 + draws.below(11 - nth as u64 % 11) as usize)),
            );
            let Layout { size, corners, routes } =
                Graph { sizes: &sizes, edges: &edges, entries: 0, gap: (10, 30) }.lay_out();
            let boxes =
                Vec::from_iter(corners.iter().zip(&sizes).map(|(at, size)| (at.0, at.1, at.0 + size.0, at.1 + size.1)));
            for (nth, a) in boxes.iter().enumerate() {
                assert!(a.0 >= 0 && a.2 <= size.0 && a.3 <= size.1, "seed {seed}");
                assert!(
                    boxes[..nth].iter().all(|b| a.2 <= b.0 || b.2 <= a.0 || a.3 <= b.1 || b.3 <= a.1),
                    "seed {seed}"
                );
                let passing = routes.iter().flat_map(|route| &route[1..route.len() - 1]);
                assert!(passing.filter(|(_, y)| *y == a.1).all(|(x, _)| *x < a.0 || *x > a.2), "seed {seed}");
            }
        }
    }
}
