//! Dumps of the kernel's tables of links, addresses and routes, which is what `ip` prints.

use std::io;
use std::net::IpAddr;
use std::ops::ControlFlow;

use nix::libc::{NLM_F_DUMP, NLM_F_REQUEST, NLMSG_DONE, NLMSG_ERROR};
use rustix::io::retry_on_intr;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};

const MESSAGE_HEADER: usize = 16;
const ATTRIBUTE_HEADER: usize = 4;

/// Twice the largest datagram that the kernel fills for a dump.
const BUFFER: usize = 64 * 1024;

/// One row of a table: a fixed header, then tagged attributes.
pub struct Row<'a, const HEADER: usize> {
    pub header: [u8; HEADER],
    attributes: &'a [u8],
}

impl<'a, const HEADER: usize> Row<'a, HEADER> {
    pub fn attribute(&self, tag: u16) -> Option<&'a [u8]> {
        let mut rest = self.attributes;
        loop {
            let length = usize::from(u16::from_ne_bytes(field(rest, 0)?));
            let payload = rest.get(ATTRIBUTE_HEADER..length)?;
            if u16::from_ne_bytes(field(rest, 2)?) == tag {
                return Some(payload);
            }
            rest = rest.get(length.next_multiple_of(4)..)?;
        }
    }

    pub fn number(&self, tag: u16) -> Option<u32> {
        field(self.attribute(tag)?, 0).map(u32::from_ne_bytes)
    }

    pub fn text(&self, tag: u16) -> Option<String> {
        Some(String::from_utf8_lossy(self.attribute(tag)?).trim_end_matches('\0').to_owned())
    }

    pub fn ip(&self, tag: u16) -> Option<IpAddr> {
        let bytes = self.attribute(tag)?;
        let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
        v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()
    }
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

/// Shows each row of a table to `visit`, until it has seen enough.
pub fn dump<const HEADER: usize>(
    table: u16,
    family: AddressFamily,
    mut visit: impl FnMut(Row<'_, HEADER>) -> ControlFlow<()>,
) -> io::Result<()> {
    let socket =
        net::socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
    net::send(&socket, &request(table, family, HEADER), SendFlags::empty())?;
    let mut buffer = vec![0; BUFFER];
    loop {
        let (length, _) =
            retry_on_intr(|| net::recv(&socket, buffer.as_mut_slice(), RecvFlags::empty()))?;
        let mut rest = &buffer[..length];
        while !rest.is_empty() {
            let (kind, body) = take_message(&mut rest).ok_or(io::ErrorKind::InvalidData)?;
            if let NLMSG_DONE | NLMSG_ERROR = i32::from(kind) {
                return match field(body, 0).map_or(0, i32::from_ne_bytes) {
                    0 => Ok(()),
                    errno => Err(io::Error::from_raw_os_error(errno.wrapping_neg())),
                };
            }
            if let Some((&header, attributes)) = body.split_first_chunk()
                && visit(Row { header, attributes }).is_break()
            {
                return Ok(());
            }
        }
    }
}

fn request(table: u16, family: AddressFamily, header: usize) -> Vec<u8> {
    let length = MESSAGE_HEADER + header;
    let mut request = Vec::from((length as u32).to_ne_bytes());
    request.extend(table.to_ne_bytes());
    request.extend(((NLM_F_REQUEST | NLM_F_DUMP) as u16).to_ne_bytes());
    request.resize(MESSAGE_HEADER, 0);
    request.push(family.as_raw() as u8);
    request.resize(length, 0);
    request
}

fn take_message<'a>(rest: &mut &'a [u8]) -> Option<(u16, &'a [u8])> {
    let length = u32::from_ne_bytes(field(rest, 0)?) as usize;
    let message = (u16::from_ne_bytes(field(rest, 4)?), rest.get(MESSAGE_HEADER..length)?);
    *rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
    Some(message)
}
