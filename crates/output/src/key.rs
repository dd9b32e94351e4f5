//! The outputter of `salt-key`: ids under a heading for each state.

use saltire_value::{Value, python};

use crate::{Color, Style};

/// `None` unless `data` maps states to lists of ids, or to maps from ids to their details.
pub(crate) fn render(data: &Value, style: &Style) -> Option<String> {
    let mut lines = Vec::new();
    for (state, keys) in python::sorted_entries(data.as_map()?)? {
        let (heading, heading_color, color) = match state.as_str()? {
            "minions" => ("Accepted Keys:", Color::LightGreen, Color::Green),
            "minions_pre" => ("Unaccepted Keys:", Color::LightRed, Color::Red),
            "minions_denied" => ("Denied Keys:", Color::LightMagenta, Color::Magenta),
            "minions_rejected" => ("Rejected Keys:", Color::LightBlue, Color::Blue),
            "local" => ("Local Keys:", Color::LightMagenta, Color::Magenta),
            _ => return None,
        };
        lines.push(style.paint(heading_color, heading));
        lines.extend(entries(keys, style)?.iter().map(|entry| style.paint(color, entry)));
    }
    Some(lines.join("\n"))
}

fn entries(keys: &Value, style: &Style) -> Option<Vec<String>> {
    if let Some(details) = keys.as_map() {
        let entry = |(id, detail)| {
            let (id, detail) = (python::str(id), python::str(detail));
            format!("{}:  {}", style.strip_line(&id), style.clean_text(&detail))
        };
        return Some(python::sorted_entries(details)?.into_iter().map(entry).collect());
    }
    let mut ids: Vec<_> = keys.as_list()?.iter().map(Value::as_str).collect::<Option<_>>()?;
    ids.sort_unstable();
    Some(ids.into_iter().map(|id| style.strip_line(id)).collect())
}
