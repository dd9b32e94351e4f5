//! Asking PAM about a password. Its modules are foreign code, so a child process loads them.

// There is no other way to call a C library.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::time::Duration;
use std::{io, ptr};

use libloading::Library;
use nix::libc;
use saltire_protocol::crypto::Secret;
use serde::{Deserialize, Serialize};

use crate::child::{Child, Pipes, Role};
use crate::daemon::Master;

const PATIENCE: Duration = Duration::from_secs(60);

const SUCCESS: c_int = 0;
const CONVERSATION_FAILED: c_int = 19;
const HIDDEN_PROMPT: c_int = 1;
const VISIBLE_PROMPT: c_int = 2;
const NO_EMPTY_PASSWORDS: c_int = 1;

#[derive(Serialize, Deserialize)]
struct Question {
    service: String,
    user: String,
    password: Secret,
}

/// Whether the password is right, and the account is in force.
pub(super) async fn check(
    master: &Master,
    service: &str,
    user: &str,
    password: &Secret,
) -> Result<bool, String> {
    let question =
        Question { service: service.into(), user: user.into(), password: password.clone() };
    let mut child = Child::start(Role::Pam, &master.config).await?;
    let answer = tokio::time::timeout(PATIENCE, child.ask(&question)).await;
    answer.map_err(|_| format!("PAM took over {} s", PATIENCE.as_secs()))??
}

/// What the child does.
pub fn serve(mut pipes: Pipes) -> io::Result<()> {
    let Question { service, user, password } = pipes.task()?;
    let answer = match [&service, &user, password.expose()].map(CString::new) {
        [Ok(service), Ok(user), Ok(password)] => ask(&service, &Answers { user, password }),
        _ => Ok(false),
    };
    pipes.reply(&answer.map_err(|error| error.to_string()))
}

struct Answers {
    user: CString,
    password: CString,
}

#[repr(C)]
struct Message {
    style: c_int,
    text: *const c_char,
}

#[repr(C)]
struct Response {
    text: *mut c_char,
    code: c_int,
}

#[repr(C)]
struct Conversation<'a> {
    converse:
        unsafe extern "C" fn(c_int, *const *const Message, *mut *mut Response, &Answers) -> c_int,
    answers: &'a Answers,
}

type Start =
    unsafe extern "C" fn(*const c_char, *const c_char, &Conversation, &mut *mut c_void) -> c_int;
type Step = unsafe extern "C" fn(*mut c_void, c_int) -> c_int;

/// Loaded only now, so that a master without `pam` runs on a host without PAM.
fn ask(service: &CString, answers: &Answers) -> Result<bool, libloading::Error> {
    let (conversation, mut handle) = (Conversation { converse, answers }, ptr::null_mut());
    // SAFETY: the types are those of `pam_appl.h`. The library, the strings and the conversation
    // all outlive the handle, which is used only between a good `pam_start` and `pam_end`.
    unsafe {
        let pam = Library::new("libpam.so.0")?;
        let (start, end) = (pam.get::<Start>(b"pam_start")?, pam.get::<Step>(b"pam_end")?);
        let steps = [pam.get::<Step>(b"pam_authenticate")?, pam.get::<Step>(b"pam_acct_mgmt")?];
        if start(service.as_ptr(), answers.user.as_ptr(), &conversation, &mut handle) != SUCCESS {
            return Ok(false);
        }
        let refusal =
            steps.iter().map(|step| step(handle, NO_EMPTY_PASSWORDS)).find(|it| *it != SUCCESS);
        end(handle, refusal.unwrap_or(SUCCESS));
        Ok(refusal.is_none())
    }
}

unsafe extern "C" fn converse(
    count: c_int,
    messages: *const *const Message,
    out: *mut *mut Response,
    answers: &Answers,
) -> c_int {
    let Ok(count @ 1..) = usize::try_from(count) else { return CONVERSATION_FAILED };
    // SAFETY: PAM passes `count` messages. It frees the responses, and so they come from `malloc`.
    unsafe {
        let responses = libc::calloc(count, size_of::<Response>()).cast::<Response>();
        if responses.is_null() {
            return CONVERSATION_FAILED;
        }
        for index in 0..count {
            (*responses.add(index)).text = match (**messages.add(index)).style {
                HIDDEN_PROMPT => libc::strdup(answers.password.as_ptr()),
                VISIBLE_PROMPT => libc::strdup(answers.user.as_ptr()),
                _ => ptr::null_mut(),
            };
        }
        *out = responses;
    }
    SUCCESS
}
