//! If one side has more equal findings than the other, chooses which of them have partners, by how the lines have moved.

/// The best choice is searched for if that takes no more than so many steps for each finding.
const STEPS_FOR_EACH_FINDING: usize = 256;
/// Otherwise, so many findings are tried at each point where the lines begin to move differently.
const LOOKAHEAD: usize = 16;
/// What it costs to assume one more edit. An edit that is twice as long costs one more.
const EDIT: u64 = 4;

/// A finding on the side that has fewer.
pub struct Line {
    pub number: i64,
    /// How far a finding of another sort has moved, which lies between this one and the one before.
    pub shift_above: Option<i64>,
}

/// For each of `few`, the position of its partner in `many`. Both are in order.
pub fn choose(few: &[Line], many: &[i64]) -> Vec<usize> {
    let spare = many.len().saturating_sub(few.len());
    let steps = few.len().saturating_sub(1).saturating_mul(spare).saturating_mul(spare) / 2;
    if steps <= STEPS_FOR_EACH_FINDING.saturating_mul(few.len() + many.len()) {
        by_fewest_edits(few, many, spare)
    } else {
        one_by_one(few, many, spare)
    }
}

/// The cheapest way to pair the findings so far, if a given number of `many` is left out.
#[derive(Clone, Copy, Default)]
struct Way {
    cost: u64,
    shift: i64,
    left_out_before: usize,
}

fn by_fewest_edits(few: &[Line], many: &[i64], spare: usize) -> Vec<usize> {
    let (mut rows, mut latest) = (Vec::new(), vec![Way::default()]);
    for (position, line) in few.iter().enumerate() {
        let cheapest = |(left_out, other): (usize, &i64)| {
            let shift = other - line.number;
            let ways = latest.iter().take(left_out + 1).enumerate().map(|(left_out_before, way)| {
                let moved = shift - line.shift_above.unwrap_or(way.shift);
                // The edit that brought a finding in also explains why those below it have moved down.
                let edits = if moved > 0 && left_out > left_out_before { 1 } else { 2 };
                let cost = moved.unsigned_abs().checked_ilog2().map_or(0, |length| edits * EDIT + u64::from(length));
                Way { cost: way.cost + cost, shift, left_out_before }
            });
            ways.min_by_key(|way| way.cost)
        };
        let row = many.iter().skip(position).take(spare + 1).enumerate().filter_map(cheapest).collect();
        rows.push(std::mem::replace(&mut latest, row));
    }
    let mut left_out = latest.iter().enumerate().min_by_key(|(_, way)| way.cost).map_or(0, |(left_out, _)| left_out);
    rows.push(latest);
    let mut chosen = Vec::new();
    for (position, row) in rows.iter().skip(1).enumerate().rev() {
        chosen.push(position + left_out);
        left_out = row.get(left_out).map_or(0, |way| way.left_out_before);
    }
    chosen.reverse();
    chosen
}

fn one_by_one(few: &[Line], many: &[i64], spare: usize) -> Vec<usize> {
    let (mut chosen, mut next, mut shift) = (Vec::new(), 0, 0);
    for (position, line) in few.iter().enumerate() {
        let open = many.get(next..=position + spare).unwrap_or_default();
        let expected = line.number + line.shift_above.unwrap_or(shift);
        let keeps_its_distance = |at: &usize| {
            let below = open.get(*at).zip(few.get(position + 1));
            below.is_some_and(|(other, below)| many.binary_search(&(other + below.number - line.number)).is_ok())
        };
        let at = open.partition_point(|other| *other < expected);
        let at = Some(at)
            .filter(|at| open.get(*at) == Some(&expected))
            .or_else(|| (0..open.len().min(LOOKAHEAD)).chain(open.len().checked_sub(1)).find(keeps_its_distance));
        let at = at.unwrap_or(0);
        shift = open.get(at).map_or(shift, |other| other - line.number);
        chosen.push(next + at);
        next += at + 1;
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn among_very_many_each_finding_still_gets_the_one_that_has_moved_like_the_others() {
        let few = Vec::from_iter((1..=200).map(|row| Line { number: row * 10, shift_above: Some(7) }));
        let mut many = Vec::from_iter((1..=200).map(|row| row * 10 + 7).chain((1..=100).map(|row| row * 10 + 2)));
        many.sort_unstable();
        let chosen = choose(&few, &many).into_iter().filter_map(|position| many.get(position).copied());
        assert_eq!(Vec::from_iter(chosen), Vec::from_iter(few.iter().map(|line| line.number + 7)));
    }
}
