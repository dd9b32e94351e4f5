use saltire_value::Value;
use serde::{Deserialize, Serialize};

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
}
