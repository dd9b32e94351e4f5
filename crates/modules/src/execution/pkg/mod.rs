//! Packages and their repositories, through apt or through dnf and yum.

mod apt;
mod changing;
mod holding;
mod installation;
mod packages;
mod provider;
mod querying;
mod repositories;
mod targets;
mod tool;
mod transaction;
mod version;
mod yum;

pub(crate) use self::holding::{Hold, set_holds};
pub(crate) use self::installation::Installation;
pub(crate) use self::packages::{Packages, Status};
pub(crate) use self::provider::{Family, Provider, Purpose, is_refresh_due, open, plain};
pub(crate) use self::repositories::{Revision, repositories};
pub(crate) use self::targets::{Sources, Target, checked, parse_pkgs, parse_sources};
pub(crate) use self::transaction::Transaction;
pub(crate) use self::version::Requirement;
pub(crate) use super::is_true;
use crate::function::Function;
use crate::{Context, functions};

/// What an installation with apt refuses: Salt hands these on to `cmd.run_all`.
pub(crate) const APT_REFUSES: &str = "advisory_ids bg clean_env cwd group hide_output \
    output_loglevel prepend_path shell stdin success_retcodes success_stderr success_stdout use_vt";
/// What an installation with dnf or yum refuses.
pub(crate) const YUM_REFUSES: &str = "advisory_ids diff_attr downloadonly root";

pub fn functions() -> Vec<Function<Context>> {
    functions![
        changing::autoremove,
        changing::install,
        changing::purge,
        changing::refresh_db,
        changing::remove,
        changing::upgrade,
        holding::get_selections,
        holding::hold,
        holding::list_holds,
        holding::unhold,
        querying::file_list,
        querying::info_installed,
        querying::latest_version,
        querying::list_pkgs,
        querying::list_repo_pkgs,
        querying::list_upgrades,
        querying::normalize_name,
        querying::owner,
        querying::upgrade_available,
        querying::version,
        querying::version_cmp,
        repositories::add_repo_key,
        repositories::del_repo,
        repositories::del_repo_key,
        repositories::get_repo,
        repositories::get_repo_keys,
        repositories::list_repos,
        repositories::mod_repo,
    ]
}
