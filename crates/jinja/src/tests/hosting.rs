//! What a host can add, and how data passes between it and templates.

use std::rc::Rc;

use saltire_value::{Value as Data, list, map, yaml};

use super::{render, session};
use crate::{Args, Environment, Error, ErrorKind, Object, Options, Result, Session, Value};

#[test]
fn filters_tests_and_globals_can_be_added_or_replaced() {
    let mut environment = Environment::default();
    environment.add_filter("join", |_, value, args| {
        let ([before], [after]) = args.bind("join", ["before"], ["after"])?;
        Ok(format!("{before:?}{value:?}{after:?}").into())
    });
    environment.add_test("list", |_, value, _| Ok(matches!(value, Value::List(_))));
    environment.add_global("answer", Value::function(|_, _| Ok(Value::Int(42))));
    let source = "{{ answer()|join(after=2, before=1) }} {{ [[], 1]|select('list')|list }}";
    assert_eq!(render(&session(environment, &[]), source).unwrap(), "142Some(2) [[]]");
}

/// Stands for `salt`, a module of it, or a function, by how much of a name it has.
struct Functions(String);

impl Object for Functions {
    fn type_name(&self) -> &'static str {
        "Functions"
    }

    fn item(&self, key: &Value) -> Result<Option<Value>> {
        let name = format!("{}.{}", self.0, key.to_text()?);
        Ok(".test.echo".starts_with(&name).then(|| Value::object(Self(name))))
    }

    fn is_callable(&self) -> bool {
        self.0 == ".test.echo"
    }

    fn call(self: Rc<Self>, _: &Session, args: Args) -> Result<Value> {
        args.positional.first().cloned().ok_or_else(|| Error::new(ErrorKind::Host, "no text"))
    }
}

#[test]
fn a_hosts_object_has_items_attributes_and_calls() {
    let session = session(Environment::default(), &[]);
    session.set_global("salt", Value::object(Functions(String::new())));
    let source = "{{ salt['test.echo'](1) }} {{ salt.test.echo([2]) }} {{ salt.x is defined }}";
    assert_eq!(render(&session, source).unwrap(), "1 [2] False");
    let error = render(&session, "\n{{ salt.test.echo() }}").unwrap_err();
    assert_eq!(
        (error.kind(), &*error.to_string()),
        (ErrorKind::Host, "no text\n  in main, line 2")
    );
}

#[test]
fn a_hosts_tags_expand_to_stock_statements() {
    let mut environment = Environment::default();
    environment
        .add_filter("load_yaml", |_, text, _| Ok((&yaml::load(&text.to_text()?).unwrap()).into()));
    environment.add_tag("load_yaml", |tag| {
        tag.expect("as")?;
        let (name, body) = (tag.read_name()?, tag.read_body(&["endload"])?);
        Ok(vec![tag.set_block(&name, "load_yaml", body)?])
    });
    environment.add_tag("import_yaml", |tag| {
        let (import, name) = tag.read_import()?;
        Ok(vec![import, tag.set(&name, tag.filter(tag.variable(&name)?, "load_yaml")?)])
    });
    environment.add_tag("profile", |tag| {
        tag.expect("as")?;
        tag.read_expression()?;
        tag.read_body(&["endprofile"])
    });
    let map = "{% import_yaml 'd.yaml' as a %}{% load_yaml as b %}k: {{ a.k + 1 }}{% endload %}";
    let session = session(environment, &[("d.yaml", "k: {{ 1 + 1 }}"), ("map", map)]);
    let source = "{% from 'map' import a, b %}{% profile as 'p' %}{{ a }}{{ b }}{% endprofile %}";
    assert_eq!(render(&session, source).unwrap(), "{'k': 2}{'k': 3}");
    let error = render(&session, "{% load_yaml as a %}").unwrap_err();
    assert!(error.message().ends_with("needs to be closed is 'load_yaml'."), "{error}");
}

#[test]
fn the_finalizer_sees_only_what_is_printed() {
    let mut environment = Environment::default();
    environment.set_finalizer(|value| Ok(if value.is_mapping() { "map".into() } else { value }));
    assert_eq!(render(&session(environment, &[]), "{{ {} }} {{ '' ~ {} }}").unwrap(), "map {}");
}

#[test]
fn the_loader_resolves_relative_names_and_errors_show_the_chain() {
    let files = [("a/init", "\n{% import './map' as map %}"), ("a/map", "\n\n{{ nope }}")];
    let error =
        render(&session(Environment::default(), &files), "{% include 'a/init' %}").unwrap_err();
    let expected =
        "'nope' is undefined\n  in a/map, line 3\n  from a/init, line 2\n  from main, line 1";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn only_globals_reach_an_import_without_context() {
    let session =
        session(Environment::default(), &[("lib", "{{ a is defined }} {{ b is defined }}")]);
    session.set_global("a", Value::None);
    let template = session.compile("main", "{% import 'lib' as lib %}{{ lib }} {{ b }}").unwrap();
    assert_eq!(session.render(&template, &[("b", Value::Int(1))]).unwrap(), "True False 1");
}

#[test]
fn one_template_and_one_pillar_serve_many_sessions() {
    let pillar = Value::from(&Data::from(map! { "seen" => list![] }));
    let source = "{% do pillar.seen.append((pillar.seen|length,)) %}";
    let template = Environment::default().compile("main", source, &Options::default()).unwrap();
    for _ in 0..2 {
        session(Environment::default(), &[])
            .render(&template, &[("pillar", pillar.clone())])
            .unwrap();
    }
    assert_eq!(pillar.to_data().unwrap(), map! { "seen" => list![list![0], list![1]] }.into());
}

#[test]
fn a_cycle_is_refused_as_data_but_sharing_is_not() {
    let session = session(Environment::default(), &[]);
    let list = Value::list(Vec::new());
    session.set_global("list", list.clone());
    render(&session, "{% do list.extend([[1]] * 2) %}").unwrap();
    assert_eq!(list.to_data().unwrap(), list![list![1], list![1]]);
    render(&session, "{% do list.append({'up': list}) %}").unwrap();
    assert_eq!(list.to_data().unwrap_err().message(), "Circular reference detected");
}

#[test]
fn macros_keep_nothing_alive_after_their_session() {
    let text: Rc<str> = "held".into();
    let lib = "{% set own = text %}{% macro m() %}{{ own }}{{ m.name }}{% endmacro %}";
    let session = session(Environment::default(), &[("lib", lib)]);
    session.set_global("text", Value::Str(text.clone()));
    let source =
        "{% from 'lib' import m %}{% for x in [text] if x %}{{ m() }}{{ loop.index }}{% endfor %}";
    assert_eq!(render(&session, source).unwrap(), "heldm1");
    drop(session);
    assert_eq!(Rc::strong_count(&text), 1);
}

#[test]
fn options_that_cannot_work_are_refused() {
    let empty = Options { line_comment_prefix: Some(String::new()), ..Options::default() };
    let alike = Options { block_start_string: "{{".into(), ..Options::default() };
    let newline = Options { newline_sequence: " ".into(), ..Options::default() };
    for (options, cause) in [(empty, "empty"), (alike, "different"), (newline, "newline_sequence")]
    {
        let error = Environment::default().compile("main", "", &options).err().unwrap();
        assert!(error.message().contains(cause), "{error}");
    }
}
