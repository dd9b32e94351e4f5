//! Where one job stands, over all the paths that may lead from its master to a minion.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Absence, Closure, State};
use crate::MinionId;

/// A state, and why whoever is in it is away, if that is so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub state: State,
    pub absence: Option<Absence>,
}

impl From<State> for Standing {
    fn from(state: State) -> Self {
        Self { state, absence: None }
    }
}

impl Standing {
    /// Of one minion's standings on several paths, the one that says most.
    pub fn strongest(standings: impl IntoIterator<Item = Self>) -> Option<Self> {
        standings.into_iter().max_by_key(|it| (strength(it.state), it.absence.is_none()))
    }

    /// The gap that speaks for a minion that may be beneath any: where the job got furthest.
    pub fn strongest_gap(gaps: &Gaps) -> Option<(&MinionId, &Self)> {
        gaps.iter().min_by_key(|(_, it)| (Reverse(strength(it.state)), it.absence.is_none()))
    }
}

fn strength(state: State) -> u8 {
    match state {
        State::Withheld(Closure::Expired) => 0,
        State::Withheld(Closure::Cancelled) => 1,
        State::Waiting => 2,
        State::Unknown => 3,
        State::Broadcast => 4,
        State::Sent(_) => 5,
        State::Running(_) => 6,
        State::Interrupted => 7,
        State::Returned => 8,
    }
}

/// The syndics that have not said whom a job is for, and where it stands with each of them.
pub type Gaps = BTreeMap<MinionId, Standing>;

/// A job's way through one syndic.
#[derive(Clone, Debug)]
pub struct Leg {
    pub state: State,
    /// `None` until the syndic has named its minions.
    pub gaps: Option<Gaps>,
    pub minions: BTreeMap<MinionId, Standing>,
}

impl From<State> for Leg {
    fn from(state: State) -> Self {
        Self { state, gaps: None, minions: BTreeMap::new() }
    }
}

/// What is known of a minion, or of a syndic, by one path.
#[derive(Clone, Debug)]
pub struct Path<'a> {
    pub to: &'a MinionId,
    /// The syndic that tells of it. `None` if this master does.
    pub via: Option<&'a MinionId>,
    pub standing: Standing,
}

#[derive(Clone, Debug, Default)]
pub struct Roll {
    pub direct: BTreeMap<MinionId, State>,
    pub legs: BTreeMap<MinionId, Leg>,
}

impl Roll {
    pub fn minions(&self) -> BTreeSet<&MinionId> {
        self.direct.keys().chain(self.legs.values().flat_map(|leg| leg.minions.keys())).collect()
    }

    pub fn paths<'a>(&'a self, to: &'a MinionId) -> impl Iterator<Item = Path<'a>> {
        let direct = self.direct.get(to).map(|it| Path { to, via: None, standing: (*it).into() });
        direct.into_iter().chain(self.legs.iter().filter_map(move |(syndic, leg)| {
            Some(Path { to, via: Some(syndic), standing: leg.minions.get(to)?.clone() })
        }))
    }

    /// The syndics, at any depth, beneath which the job may be for minions that have not been named.
    pub fn gaps(&self) -> Vec<Path<'_>> {
        let mut gaps = Vec::new();
        for (syndic, Leg { state, gaps: beneath, .. }) in &self.legs {
            match beneath.as_ref().filter(|_| *state != State::Unknown) {
                None => gaps.push(Path { to: syndic, via: None, standing: (*state).into() }),
                Some(beneath) => gaps.extend(beneath.iter().map(|(to, standing)| Path {
                    to,
                    via: Some(syndic),
                    standing: standing.clone(),
                })),
            }
        }
        gaps
    }

    /// What may be said of a minion whose strongest path is in `state`. It may be beneath a gap as
    /// well, so "will not run" is said only if the job has not gone there either.
    pub fn qualify(&self, state: State) -> State {
        match state {
            State::Withheld(_) => self.doubt().unwrap_or(state),
            _ => state,
        }
    }

    pub fn state(&self, minion: &MinionId) -> Option<State> {
        self.strongest(minion).map(|state| self.qualify(state))
    }

    /// Each minion's state, and each gap's. A Salt syndic says nothing if it has no minion for a job.
    pub fn states(&self) -> BTreeMap<MinionId, State> {
        let mut gaps: Vec<_> = self.gaps().iter().map(|it| (it.to, it.standing.state)).collect();
        // Of several paths to one syndic, the last is kept.
        gaps.sort_by_key(|(_, state)| strength(*state));
        let mut states: BTreeMap<_, _> =
            gaps.into_iter().map(|(to, it)| (to.clone(), it)).collect();
        states.retain(|_, state| *state != State::Broadcast);

        let doubt = self.doubt();
        states.extend(self.minions().into_iter().filter_map(|minion| {
            let state = self.strongest(minion)?;
            let doubt = doubt.filter(|_| matches!(state, State::Withheld(_)));
            Some((minion.clone(), doubt.unwrap_or(state)))
        }));
        states
    }

    fn strongest(&self, minion: &MinionId) -> Option<State> {
        self.paths(minion).map(|path| path.standing.state).max_by_key(|it| strength(*it))
    }

    /// How far the job may have got beneath the gaps, unless it has gone to none of them.
    fn doubt(&self) -> Option<State> {
        match self.gaps().iter().map(|gap| gap.standing.state).max_by_key(|it| strength(*it))? {
            State::Withheld(_) => None,
            State::Broadcast => Some(State::Unknown),
            doubt => Some(doubt),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::JournalId;
    use super::*;

    const EXPIRED: State = State::Withheld(Closure::Expired);
    const SENT: State = State::Sent(JournalId(1));

    fn id(name: &str) -> MinionId {
        name.parse().unwrap()
    }

    /// A minion that one syndic has withheld the job from, and another syndic.
    fn state_beside(other: Leg) -> State {
        let minions = [(id("m"), EXPIRED.into())].into();
        let first = Leg { state: State::Returned, gaps: Some(Gaps::new()), minions };
        let roll =
            Roll { direct: BTreeMap::new(), legs: [(id("a"), first), (id("b"), other)].into() };
        assert_eq!(roll.states().get(&id("m")).copied(), roll.state(&id("m")));
        roll.state(&id("m")).unwrap()
    }

    #[test]
    fn will_not_run_needs_the_word_of_every_path() {
        let taken = |gaps: &[State], named: &[State]| Leg {
            state: SENT,
            gaps: Some(gaps.iter().map(|it| (id("c"), (*it).into())).collect()),
            minions: named.iter().map(|it| (id("m"), (*it).into())).collect(),
        };
        assert_eq!(state_beside(EXPIRED.into()), EXPIRED);
        assert_eq!(state_beside(taken(&[], &[])), EXPIRED);
        assert_eq!(state_beside(taken(&[EXPIRED], &[EXPIRED])), EXPIRED);
        assert_eq!(state_beside(SENT.into()), SENT);
        assert_eq!(state_beside(State::Broadcast.into()), State::Unknown);
        assert_eq!(state_beside(taken(&[SENT], &[])), SENT);
        assert_eq!(state_beside(taken(&[], &[State::Interrupted])), State::Interrupted);
        assert_eq!(state_beside(Leg { state: State::Unknown, ..taken(&[], &[]) }), State::Unknown);
    }

    #[test]
    fn a_syndic_with_two_paths_to_it_is_listed_by_the_one_that_says_most() {
        let cancelled = State::Withheld(Closure::Cancelled);
        for (states, listed) in [
            ([SENT, EXPIRED], Some(SENT)),
            ([EXPIRED, SENT], Some(SENT)),
            ([cancelled, EXPIRED], Some(cancelled)),
            ([State::Broadcast, EXPIRED], None),
        ] {
            let leg = |it: State| Leg { gaps: Some([(id("c"), it.into())].into()), ..SENT.into() };
            let legs = [id("a"), id("b")].into_iter().zip(states.map(leg)).collect();
            let roll = Roll { direct: BTreeMap::new(), legs };
            assert_eq!(roll.states().get(&id("c")).copied(), listed);
        }
    }

    #[test]
    fn a_syndic_that_never_got_the_job_does_not_speak_for_one_that_may_have() {
        let gaps = Gaps::from([(id("east"), EXPIRED.into()), (id("west"), SENT.into())]);
        assert_eq!(Standing::strongest_gap(&gaps).unwrap().0, &id("west"));
    }
}
