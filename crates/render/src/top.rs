//! Whether an entry of a top file applies to a minion.

use saltire_target::{Candidate, Matcher, Target};
use saltire_value::{Value, from_value, python};

use crate::{Error, Renderer, Result};

impl Renderer {
    /// `entries` is what stands under `target`. A `match` among them says what kind of target it is.
    pub fn is_targeted(&self, target: &Value, entries: &[Value]) -> Result<bool> {
        let kind = entries.iter().rev().find_map(|entry| entry.get("match"));
        let kind = kind.cloned().unwrap_or_else(|| "compound".into());
        let kind = from_value(kind.clone()).map_err(|_| {
            let (kind, target) = (python::repr(&kind), python::repr(target));
            Error(format!("The top file's target {target} has an unknown kind of match: {kind}"))
        })?;
        let candidate =
            Candidate { id: &self.config.id, grains: &self.grains, pillar: &self.pillar };
        match Matcher::new(&Target::new(kind, target.clone()), &self.config.nodegroups) {
            Ok(matcher) => Ok(matcher.matches(&candidate)),
            Err(error) => {
                tracing::error!(
                    "The top file's target {} matches nothing: {error}",
                    python::repr(target)
                );
                Ok(false)
            }
        }
    }
}
