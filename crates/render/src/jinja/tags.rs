//! Salt's tags. Each stands for stock statements and one of Salt's filters.

use saltire_jinja::Environment;

const FORMATS: [(&str, &str); 3] =
    [("import_yaml", "load_yaml"), ("import_json", "load_json"), ("import_text", "load_text")];

pub(super) fn install(environment: &mut Environment) {
    for (import, load) in FORMATS {
        environment.add_tag(import, move |tag| {
            let (import, name) = tag.read_import()?;
            Ok(vec![import, tag.set(&name, tag.filter(tag.variable(&name)?, load)?)])
        });
        environment.add_tag(load, move |tag| {
            tag.expect("as")?;
            let (name, body) = (tag.read_name()?, tag.read_body(&["endload"])?);
            Ok(vec![tag.set_block(&name, load, body)?])
        });
    }
    environment.add_tag("profile", |tag| {
        tag.expect("as")?;
        tag.read_expression()?;
        tag.read_body(&["endprofile"])
    });
}
