//! Starting and stopping the master, and what all its tasks share.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use saltire_config::{MasterConfig, disk};
use saltire_minion::engines::{self, EngineProcess, Surroundings};
use saltire_minion::service::{self, Reloader, Signals};
use saltire_protocol::classic::VERSION;
use saltire_protocol::{MinionId, local};
use saltire_value::Map;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::bus::Bus;
use crate::classic::{Broadcast, ClientFiles, Sessions};
use crate::current::Current;
use crate::identity::Identity;
use crate::jobs::{Jobs, Keeper};
use crate::keys::{AcceptedKeys, Admissions, KeyStore};
use crate::lobby::Lobby;
use crate::minion_data::Bank;
use crate::native::{Link, Links, Role};
use crate::pillar::Pillars;
use crate::reactor::{self, Reactor};
use crate::returners::EventReturn;
use crate::store::Sqlite;
use crate::workers::Workers;
use crate::{commands, fetching, maintenance, ports, presence, runners, takeover};

pub(crate) struct Master {
    /// As it was at the start. Options that can be reloaded are in [`Self::current`].
    pub config: Arc<MasterConfig>,
    pub current: Mutex<Arc<Current>>,
    pub identity: Arc<Identity>,
    pub admissions: Admissions,
    pub accepted: AcceptedKeys,
    pub lobby: Arc<Lobby>,
    pub sessions: Sessions,
    pub clear: ClientFiles,
    pub broadcast: Broadcast,
    pub links: Links,
    pub syndics: Links,
    pub grains: Bank,
    pub pillars: Arc<Pillars>,
    pub bus: Bus,
    pub jobs: Jobs,
    pub reactor: Arc<Reactor>,
    /// Two pools, so that a wave of sign-ins delays no minion that is already in.
    pub sign_in_workers: Workers,
    pub pillar_workers: Workers,
}

impl Master {
    pub fn links_of(&self, role: Role) -> &Links {
        match role {
            Role::Minion => &self.links,
            Role::Syndic => &self.syndics,
        }
    }

    pub fn all_links(&self) -> Vec<Arc<Link>> {
        [self.links.all(), self.syndics.all()].concat()
    }

    pub fn may_be_syndic(&self, id: &MinionId) -> bool {
        let MasterConfig { order_masters, syndics, .. } = &*self.config;
        *order_masters && syndics.as_ref().is_none_or(|listed| listed.contains_key(id.as_str()))
    }
}

/// Runs the master until it is told to stop.
pub fn run(config: MasterConfig, reloader: &Reloader) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(32)
        .enable_all()
        .build()?;
    let end = runtime.block_on(serve(Arc::new(config), reloader));
    runtime.shutdown_timeout(Duration::from_secs(1));
    end
}

/// What the process of one of the master's engines does.
pub fn run_engine(process: EngineProcess, config: MasterConfig) {
    let context = runners::Context::unwatched(config);
    process.run(&context.python, &context);
}

async fn serve(config: Arc<MasterConfig>, reloader: &Reloader) -> io::Result<()> {
    let signals = Signals::catch()?;
    warn_of_weak_options(&config);
    let reactor = Arc::new(Reactor::new(&config)?);
    let current = Current::new(Arc::clone(&config))?.into();
    disk::make_folder(&config.cachedir, 0o750)?;
    let _sole_master = disk::claim(&config.sock_dir, "saltire_master.lock")?;
    let keys = KeyStore::new(&config.pki_dir);
    keys.make_folders()?;
    let identity = Arc::new(Identity::load(&config)?);
    let mut store = Sqlite::open(&config.cachedir, config.job_cache).map_err(io::Error::other)?;
    takeover::import(&config, &keys, &mut store);
    let store = store.with_upstreams(!config.syndic_master.is_empty());

    let mut tasks = JoinSet::new();
    let (jobs, inbox) = Jobs::new();
    let (to_reactor, events) = reactor.inbox();
    let (event_return, mut subscribers) = EventReturn::start(&config);
    subscribers.push(to_reactor);
    let master = Arc::new(Master {
        admissions: Admissions::new(keys.clone(), Arc::clone(&config)),
        accepted: AcceptedKeys::new(keys),
        lobby: Lobby::for_this_process(),
        sessions: Sessions::default(),
        clear: ClientFiles::start(&config)?,
        broadcast: Broadcast::start(&config, &identity, &mut tasks)?,
        links: Links::new(presence::recall(&config)),
        syndics: Links::new(Default::default()),
        grains: Bank::of_grains(&config),
        pillars: Pillars::new(&config),
        bus: Bus::start(&config, subscribers, &mut tasks)?,
        sign_in_workers: Workers::start("sign-in")?,
        pillar_workers: Workers::start("pillar")?,
        config: Arc::clone(&config),
        current,
        identity,
        jobs,
        reactor,
    });
    let keeper = Keeper::new(Arc::clone(&master), Box::new(store)).map_err(io::Error::other)?;
    let keeper = thread::Builder::new().name("keeper".into()).spawn(|| keeper.run(inbox))?;
    tasks.spawn(reactor::run(Arc::clone(&master), Arc::clone(&master.reactor), events));
    if event_return.is_on() {
        master.bus.fire("salt/event_listen/start", Map::new);
    }

    fetching::start(&config, &mut tasks);

    service::expose(Arc::clone(&master), &config, &mut tasks)?;

    // The ports open last: whoever sees them open can count on all the rest.
    let local_socket = config.sock_dir.join(local::SOCKET);
    let local = saltire_transport::listen_locally(&local_socket)?;
    commands::set_permissions(&master)?;
    let publish_port = listen(&config, "publish_port", config.publish_port)?;
    let request_port = listen(&config, "ret_port", config.ret_port)?;
    tracing::info!(
        "Listening on {} and {}",
        publish_port.local_addr()?,
        request_port.local_addr()?
    );
    tasks.spawn(commands::serve(Arc::clone(&master), local));
    tasks.spawn(ports::serve_subscribers(Arc::clone(&master), publish_port));
    tasks.spawn(ports::serve_requests(Arc::clone(&master), request_port));
    tasks.spawn(crate::schedule::run(Arc::clone(&master)));
    tasks.spawn(maintenance::run(Arc::clone(&master)));
    for engine in config.engines.clone() {
        let settings = config.raw.clone();
        tasks.spawn(engines::keep_running("salt-master", engine, move || Surroundings {
            settings: settings.clone(),
            ..Surroundings::default()
        }));
    }

    service::announce(Arc::clone(&master), &mut tasks);

    let reload = || reloader.reload(&config, |settings| master.reload(settings));
    // None of these parts ends by itself. Without one, it is better to exit than to stay half alive.
    let end = tokio::select! {
        () = signals.until_told_to_stop(reload) => Ok(()),
        _ = tasks.join_next() => Err(io::Error::other("a part of the master has failed; see the log")),
        () = master.jobs.failed() => Err(io::Error::other("the job keeper has failed; see the log")),
    };
    tasks.shutdown().await;
    master.jobs.stop().await;
    keeper.join().ok();
    event_return.stop().await;
    master.clear.stop()?;
    disk::remove(&local_socket)?;
    end
}

fn listen(config: &MasterConfig, option: &str, port: u16) -> io::Result<TcpListener> {
    let every_family = config.ipv6 == Some(true) && config.interface.is_unspecified();
    let interface = if every_family { IpAddr::V6(Ipv6Addr::UNSPECIFIED) } else { config.interface };
    let address = SocketAddr::new(interface, port);
    saltire_transport::listen(address, config).map_err(|error| {
        let hint = if error.kind() == io::ErrorKind::AddrInUse {
            " Is another master running?"
        } else {
            ""
        };
        io::Error::new(
            error.kind(),
            format!("Cannot listen on {address} (`{option}`): {error}.{hint}"),
        )
    })
}

fn warn_of_weak_options(config: &MasterConfig) {
    if config.minimum_auth_version < VERSION {
        tracing::warn!(
            "`minimum_auth_version` is {}, which admits version 2 minions (Salt 3006.0 to 3006.11). They \
             all seal their requests with one key, so any classic minion can read their results and \
             answer in their name. Nothing below version 2 is admitted.",
            config.minimum_auth_version
        );
    }
    if config.order_masters && config.syndics.is_none() {
        tracing::warn!(
            "`order_masters` is on and `syndics` is not set: any accepted minion can pose as a syndic, \
             read every job, and answer for the minions beneath the others"
        );
    }
    if config.open_mode {
        tracing::warn!(
            "`open_mode` is on: anyone who reaches this master can take any minion's id"
        );
    }
}
