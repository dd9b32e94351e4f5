//! The arguments that any state may have.

/// A way in which one state depends on another. Later ones weigh more in the order of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Requisite {
    OnFail,
    OnFailAny,
    OnFailAll,
    Require,
    RequireAny,
    OnChanges,
    OnChangesAny,
    Watch,
    WatchAny,
    Prereq,
}

impl Requisite {
    /// In the order in which a state's are resolved.
    pub(crate) const ALL: [Self; 10] = [
        Self::Require,
        Self::RequireAny,
        Self::Watch,
        Self::WatchAny,
        Self::Prereq,
        Self::OnFail,
        Self::OnFailAny,
        Self::OnFailAll,
        Self::OnChanges,
        Self::OnChangesAny,
    ];

    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::OnFail => "onfail",
            Self::OnFailAny => "onfail_any",
            Self::OnFailAll => "onfail_all",
            Self::Require => "require",
            Self::RequireAny => "require_any",
            Self::OnChanges => "onchanges",
            Self::OnChangesAny => "onchanges_any",
            Self::Watch => "watch",
            Self::WatchAny => "watch_any",
            Self::Prereq => "prereq",
        }
    }
}

/// Those by which a state gives another state a requisite.
pub(crate) const REVERSED: [&str; 5] =
    ["require_in", "watch_in", "onfail_in", "onchanges_in", "prereq_in"];

const SETTINGS: &str = "check_cmd cmd_opts_exclude creates failhard fire_event listen_in no_log \
    onlyif order parallel reload_grains reload_modules reload_pillar force_reload_modules retry \
    runas runas_password saltenv umask unless use use_in aggregate beacon beacon_data";

/// Those whose value is a list of other states, to which `extend` adds.
pub(crate) fn requisite_keywords() -> impl Iterator<Item = &'static str> {
    Requisite::ALL.into_iter().map(Requisite::keyword).chain(["listen", "onfail_stop"])
}

pub(crate) fn global_arguments() -> impl Iterator<Item = &'static str> {
    requisite_keywords().chain(REVERSED).chain(SETTINGS.split_whitespace())
}

/// Whether a key of a chunk is for the runner, and so no fault in a function that does not take it.
pub fn is_global_argument(key: &str) -> bool {
    key.starts_with("__")
        || matches!(key, "state" | "fun")
        || global_arguments().any(|global| global == key)
}
