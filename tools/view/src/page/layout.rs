//! Places the nodes of a DAG in layers, operands above their users.
//!
//! A node goes as low as its users allow. Sweeps up and down then pull each towards its
//! neighbours, and a layer is spread just enough that no boxes overlap.

const SWEEPS: usize = 6;
const GAP: f32 = 22.0;

/// A box to place, and the indices of its operands, which come before it.
pub(super) struct Item {
    pub width: f32,
    pub operands: Vec<usize>,
}

/// Where an item goes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub left: f32,
    pub layer: usize,
}

pub(super) fn place(items: &[Item]) -> Vec<Spot> {
    let mut users = vec![Vec::new(); items.len()];
    let mut heights = vec![0; items.len()];
    for (index, item) in items.iter().enumerate().rev() {
        for &operand in &item.operands {
            users[operand].push(index);
            heights[operand] = heights[operand].max(heights[index] + 1);
        }
    }
    let top = heights.iter().copied().max().unwrap_or(0);
    let mut layers = vec![Vec::new(); top + 1];
    heights.iter().enumerate().for_each(|(index, height)| layers[top - height].push(index));

    let mut centres = vec![0.0; items.len()];
    for sweep in 0..SWEEPS {
        for at in 0..=top {
            let layer = &mut layers[if sweep % 2 == 0 { top - at } else { at }];
            for &index in layer.iter() {
                // The first sweep has placed only the users.
                let operands = items[index].operands.iter().filter(|_| sweep > 0);
                let pulls: Vec<f32> =
                    users[index].iter().chain(operands).map(|&other| centres[other]).collect();
                if !pulls.is_empty() {
                    centres[index] = pulls.iter().sum::<f32>() / pulls.len() as f32;
                }
            }
            layer.sort_by(|&a, &b| centres[a].total_cmp(&centres[b]));
            spread(layer, items, &mut centres);
        }
    }
    let left = |index: usize| centres[index] - items[index].width / 2.0;
    let least = (0..items.len()).map(left).fold(f32::INFINITY, f32::min);
    (0..items.len())
        .map(|index| Spot { left: left(index) - least, layer: top - heights[index] })
        .collect()
}

/// Moves the boxes of a layer apart, keeping their order and their mean position.
fn spread(layer: &[usize], items: &[Item], centres: &mut [f32]) {
    let (mut free_from, mut moved) = (f32::NEG_INFINITY, 0.0);
    for &index in layer {
        let half = items[index].width / 2.0;
        let centre = centres[index].max(free_from + half);
        moved += centre - centres[index];
        (centres[index], free_from) = (centre, centre + half + GAP);
    }
    layer.iter().for_each(|&index| centres[index] -= moved / layer.len() as f32);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_are_above_users_and_no_boxes_overlap() {
        let operands = |index: usize| if index < 9 { vec![] } else { vec![index % 9, index / 2] };
        let item =
            |index| Item { width: 40.0 + (index % 5) as f32 * 30.0, operands: operands(index) };
        let items: Vec<Item> = (0..60).map(item).collect();
        let spots = place(&items);
        for (index, (item, spot)) in items.iter().zip(&spots).enumerate() {
            assert!(item.operands.iter().all(|&operand| spots[operand].layer < spot.layer));
            for (other, there) in items.iter().zip(&spots).take(index) {
                let apart =
                    there.left + other.width < spot.left || spot.left + item.width < there.left;
                assert!(there.layer != spot.layer || apart);
            }
        }
    }
}
