//! Places the nodes of a DAG in layers, operands above their users.
//!
//! A node goes as low as its users allow, and a wire that passes a layer takes a place in it.
//! Sweeps up and down then pull each towards its neighbours, and a layer is spread just enough
//! that nothing overlaps. Clusters stand one above another on an axis, with all else beside them.

use indexmap::IndexMap;

const SWEEPS: usize = 8;
const GAP: f32 = 20.0;
/// A wire that would bring the places in all layers past this number goes straight to its end.
const MAX_PLACES: usize = 6000;

/// A result of an item.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct Port {
    pub item: usize,
    pub result: usize,
}

/// A box to place.
pub(super) struct Item {
    pub width: f32,
    /// Results of items that come before it.
    pub operands: Vec<Port>,
    /// The index of its cluster.
    pub cluster: Option<usize>,
}

/// Where everything goes.
pub(super) struct Layout {
    /// The items, in their order, and then the bends of wires.
    pub spots: Vec<Spot>,
    /// For each result that is used, its spot in each layer that it passes, from the top.
    pub wires: IndexMap<Port, Vec<usize>>,
    /// The width of each cluster, whose middle is at zero.
    pub clusters: Vec<f32>,
}

/// A place in a layer.
pub(super) struct Spot {
    pub middle: f32,
    pub width: f32,
    pub layer: usize,
    cluster: Option<usize>,
    neighbours: Vec<usize>,
}

impl Layout {
    /// `clusters` gives the least width of each cluster.
    pub fn of(items: &[Item], clusters: Vec<f32>) -> Layout {
        let mut heights = vec![0; items.len()];
        for (index, item) in items.iter().enumerate().rev() {
            for operand in &item.operands {
                heights[operand.item] = heights[operand.item].max(heights[index] + 1);
            }
        }
        let top = heights.iter().copied().max().unwrap_or(0);
        let spot =
            |(item, height): (&Item, usize)| Spot::new(item.width, top - height, item.cluster);
        let spots = items.iter().zip(heights).map(spot).collect();
        let mut layout = Layout { spots, wires: IndexMap::new(), clusters };
        for (user, item) in items.iter().enumerate() {
            for &operand in item.operands.iter() {
                layout.connect(operand, user);
            }
        }

        let mut layers = vec![Vec::new(); top + 1];
        for (index, spot) in layout.spots.iter().enumerate() {
            layers[spot.layer].push(index);
        }
        for layer in layers.iter_mut() {
            layout.pin(layer);
        }
        for sweep in 0..SWEEPS {
            for at in 0..=top {
                let layer = &mut layers[if sweep % 2 == 0 { top - at } else { at }];
                // The first sweep has placed only the users.
                for &index in layer.iter() {
                    layout.pull(index, sweep == 0);
                }
                layout.spread(layer);
            }
        }
        layout
    }

    /// The last bend of the wire from `port` on its way to the item `user`.
    pub fn last_bend(&self, port: Port, user: usize) -> Option<usize> {
        let passed = self.spots[user].layer - self.spots[port.item].layer - 1;
        self.wires.get(&port)?.get(passed.checked_sub(1)?).copied()
    }

    fn connect(&mut self, port: Port, user: usize) {
        let first = self.spots[port.item].layer + 1;
        let missing = first + self.wires.entry(port).or_default().len()..self.spots[user].layer;
        if self.spots.len() + missing.len() <= MAX_PLACES {
            for layer in missing {
                let above = self.wires[&port].last().copied().unwrap_or(port.item);
                self.wires[&port].push(self.spots.len());
                // A wire needs less room around it than a box does.
                self.spots.push(Spot::new(-GAP / 2.0, layer, None));
                self.join(above, self.spots.len() - 1);
            }
        }
        self.join(self.last_bend(port, user).unwrap_or(port.item), user);
    }

    fn join(&mut self, above: usize, below: usize) {
        self.spots[above].neighbours.push(below);
        self.spots[below].neighbours.push(above);
    }

    /// Puts the members of clusters in a layer on the axis, and widens their clusters to fit.
    fn pin(&mut self, layer: &[usize]) {
        let members: Vec<usize> =
            layer.iter().copied().filter(|&at| self.spots[at].cluster.is_some()).collect();
        let width = members.iter().map(|&at| self.spots[at].width + GAP).sum::<f32>();
        for &at in members.iter() {
            self.spots[at].middle = -width;
        }
        self.push_apart(members.iter(), 1.0, -(width + GAP) / 2.0);
        for cluster in members.iter().filter_map(|&at| self.spots[at].cluster) {
            self.clusters[cluster] = self.clusters[cluster].max(width);
        }
    }

    fn pull(&mut self, index: usize, only_from_below: bool) {
        let spot = &self.spots[index];
        let neighbours = spot.neighbours.iter().map(|&other| &self.spots[other]);
        let pulls = neighbours.filter(|other| !only_from_below || other.layer > spot.layer);
        let (sum, count) =
            pulls.fold((0.0, 0.0), |(sum, count), other| (sum + other.middle, count + 1.0));
        if spot.cluster.is_none() && count > 0.0 {
            self.spots[index].middle = sum / count;
        }
    }

    /// Moves the free spots of a layer apart, away from its cluster or around their mean position.
    fn spread(&mut self, layer: &[usize]) {
        let mut free: Vec<usize> =
            layer.iter().copied().filter(|&at| self.spots[at].cluster.is_none()).collect();
        free.sort_by(|&a, &b| self.spots[a].middle.total_cmp(&self.spots[b].middle));
        let clusters = layer.iter().filter_map(|&at| self.spots[at].cluster);
        if let Some(width) = clusters.map(|cluster| self.clusters[cluster]).reduce(f32::max) {
            let (left, right) =
                free.split_at(free.partition_point(|&at| self.spots[at].middle < 0.0));
            self.push_apart(left.iter().rev(), -1.0, width / 2.0);
            self.push_apart(right.iter(), 1.0, width / 2.0);
        } else {
            let moved = self.push_apart(free.iter(), 1.0, f32::NEG_INFINITY);
            for &at in free.iter() {
                self.spots[at].middle -= moved / free.len() as f32;
            }
        }
    }

    /// Moves spots in `direction` until each is clear of the one before, and the first is clear of
    /// what reaches as far as `taken`. Gives the sum of the distances.
    fn push_apart<'a>(
        &mut self,
        spots: impl Iterator<Item = &'a usize>,
        direction: f32,
        mut taken: f32,
    ) -> f32 {
        let mut moved = 0.0;
        for &index in spots {
            let spot = &mut self.spots[index];
            let wanted = spot.middle * direction;
            let half = spot.width / 2.0;
            let middle = wanted.max(taken + GAP + half);
            moved += middle - wanted;
            spot.middle = middle * direction;
            taken = middle + half;
        }
        moved
    }
}

impl Spot {
    fn new(width: f32, layer: usize, cluster: Option<usize>) -> Spot {
        Spot { middle: 0.0, width, layer, cluster, neighbours: Vec::new() }
    }

    pub fn left(&self) -> f32 {
        self.middle - self.width / 2.0
    }

    pub fn right(&self) -> f32 {
        self.middle + self.width / 2.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tangle() -> (Vec<Item>, Layout) {
        let operands = |index: usize| if index < 9 { vec![] } else { vec![index % 9, index / 2] };
        let item = |index: usize| Item {
            width: 40.0 + (index % 5) as f32 * 30.0,
            operands: operands(index).into_iter().map(|item| Port { item, result: 0 }).collect(),
            cluster: [10, 20, 21, 40].contains(&index).then_some(0),
        };
        let items: Vec<Item> = (0..60).map(item).collect();
        let layout = Layout::of(&items, vec![50.0]);
        (items, layout)
    }

    #[test]
    fn operands_are_above_users_and_nothing_overlaps() {
        let (items, Layout { spots, .. }) = tangle();
        for (item, spot) in items.iter().zip(&spots) {
            assert!(item.operands.iter().all(|operand| spots[operand.item].layer < spot.layer));
        }
        assert!(spots.len() > items.len(), "no wire passes a layer");
        for (index, spot) in spots.iter().enumerate() {
            let mut beside = spots[..index].iter().filter(|other| other.layer == spot.layer);
            assert!(beside.all(|other| other.right() < spot.left() || spot.right() < other.left()));
        }
    }

    #[test]
    fn a_cluster_holds_its_members_and_nothing_else() {
        let (_, Layout { spots, clusters, .. }) = tangle();
        let half = clusters[0] / 2.0;
        for member in spots.iter().filter(|spot| spot.cluster.is_some()) {
            assert!(-half < member.left() && member.right() < half);
            let mut others =
                spots.iter().filter(|spot| spot.layer == member.layer && spot.cluster.is_none());
            assert!(others.all(|other| other.right() < -half || half < other.left()));
        }
    }
}
