//! Who links to whom. Masters go by their numbers, and there are few of everything, so that faults meet.

use crate::MinionId;

/// A name, and the masters that it links to.
type Member = (&'static str, &'static [usize]);

pub struct Layout {
    /// One that links to others has a syndic.
    pub masters: &'static [Member],
    pub minions: &'static [Member],
    /// How many seeds are usually run. A larger fleet has fewer, as each takes longer.
    pub seeds: u64,
}

pub const ONE_MASTER: Layout =
    Layout { masters: &[("master", &[])], minions: &[("a", &[0]), ("b", &[0])], seeds: 1000 };

pub const TWO_MASTERS: Layout = Layout {
    masters: &[("one", &[]), ("two", &[])],
    minions: &[("a", &[0, 1]), ("b", &[0, 1])],
    seeds: 500,
};

pub const TWO_TOPS_OVER_TWO_SYNDICS: Layout = Layout {
    masters: &[("top1", &[]), ("top2", &[]), ("east", &[0, 1]), ("west", &[0, 1])],
    minions: &[("a", &[2, 3]), ("b", &[2, 3])],
    seeds: 300,
};

/// A job reaches the lowest syndic by two paths, and one minion at two levels.
pub const THREE_LEVELS: Layout = Layout {
    masters: &[("top", &[]), ("east", &[0]), ("west", &[0]), ("low", &[1, 2])],
    minions: &[("a", &[3]), ("b", &[1, 3])],
    seeds: 200,
};

impl Layout {
    /// The ids whose keys a master has. A syndic has the name of its own master.
    pub fn members_of(&self, master: usize) -> impl Iterator<Item = MinionId> {
        let members = self.masters.iter().chain(self.minions);
        members.filter(move |(_, above)| above.contains(&master)).map(|it| it.0.parse().unwrap())
    }

    /// The minions beneath a master, at any depth.
    pub fn reach_of(&self, master: usize) -> Vec<MinionId> {
        let beneath = self.minions.iter().filter(|(_, above)| self.leads_to(above, master));
        beneath.map(|(id, _)| id.parse().unwrap()).collect()
    }

    pub fn has_syndics(&self) -> bool {
        self.masters.iter().any(|(_, above)| !above.is_empty())
    }

    fn leads_to(&self, above: &[usize], master: usize) -> bool {
        above.iter().any(|it| *it == master || self.leads_to(self.masters[*it].1, master))
    }
}
