use saltire_value::{Map, Value};
use serde::{Deserialize, Serialize};

use crate::{Error, nodegroup};

/// A target as its author wrote it, under the field names of Salt's publishes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// Text, or a list of ids or of compound words.
    #[serde(rename = "tgt")]
    pub expression: Value,
    #[serde(rename = "tgt_type", default)]
    pub kind: TargetKind,
    /// What separates the keys of a grain or pillar path, if not a colon.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    #[default]
    Glob,
    Pcre,
    List,
    Grain,
    GrainPcre,
    Pillar,
    PillarPcre,
    PillarExact,
    Ipcidr,
    Nodegroup,
    Compound,
}

impl Target {
    pub fn new(kind: TargetKind, expression: impl Into<Value>) -> Self {
        Self { expression: expression.into(), kind, delimiter: None }
    }

    /// Exactly these minions.
    pub fn list(ids: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::new(TargetKind::List, ids.into_iter().collect::<Value>())
    }

    /// The target as Salt's client publishes it: minions do not know the master's nodegroups, so a
    /// nodegroup or a compound target becomes compound text that names none.
    pub fn expand_nodegroups(&self, nodegroups: &Map) -> Result<Self, Error> {
        if !matches!(self.kind, TargetKind::Nodegroup | TargetKind::Compound) {
            return Ok(self.clone());
        }
        let expression = nodegroup::expand(self, nodegroups)?.join(" ").into();
        Ok(Self { expression, kind: TargetKind::Compound, delimiter: self.delimiter.clone() })
    }

    pub(crate) fn text(&self) -> Result<&str, Error> {
        self.expression.as_str().ok_or(Error::WrongType(self.expression.type_name()))
    }
}
