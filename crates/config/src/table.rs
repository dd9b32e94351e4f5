//! The macro that turns a table of options into a struct, its parser and its reference.

use saltire_value::Value;

use crate::Role;

/// One line of a table.
pub(crate) struct Declaration {
    pub key: &'static str,
    pub default: fn() -> Option<Value>,
    #[cfg(test)]
    pub kind: fn() -> String,
    #[cfg(test)]
    pub help: &'static str,
}

impl Declaration {
    /// The default, with the role's name in place of `{role}`.
    pub fn default_for(&self, role: Role) -> Option<Value> {
        Some(match (self.default)()? {
            Value::Str(text) => text.replace("{role}", role.name()).into(),
            other => other,
        })
    }
}

/// A field's name as a key: `r#return` is `return`.
pub(crate) const fn unraw(field: &str) -> &str {
    if matches!(field.as_bytes(), [b'r', b'#', ..]) { field.split_at(2).1 } else { field }
}

/// Declares options as `/// Help.` and `key: Type = default;`.
///
/// `key: Type as Other` reads the value with `Other`'s [`Reader`](crate::reader::Reader). An option
/// without a default is absent from `raw` until it is set, and reads as null. The fields in the
/// first pair of braces are not options, and are passed to `read`.
macro_rules! options {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident { $($(#[$field_doc:meta])* pub $field:ident: $field_type:ty,)* }
        $(
            $(#[doc = $help:literal])+
            $key:ident: $type:ty $(as $reader:ty)? $(= $default:expr)?;
        )*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $field_type,)*
            $($(#[doc = $help])+ pub $key: $type,)*
        }

        impl $name {
            pub(crate) const OPTIONS: &[$crate::table::Declaration] = &[$(
                $crate::table::Declaration {
                    key: $crate::table::unraw(stringify!($key)),
                    default: || options!(@default $($default)?),
                    #[cfg(test)]
                    kind: <options!(@reader $($reader,)? $type) as $crate::reader::Reader>::kind,
                    #[cfg(test)]
                    help: concat!($($help),+),
                },
            )*];

            fn read(
                settings: &$crate::settings::Settings,
                $($field: $field_type,)*
            ) -> Result<Self, $crate::Error> {
                Ok(Self {
                    $($field,)*
                    $($key: settings.read::<options!(@reader $($reader,)? $type)>(
                        $crate::table::unraw(stringify!($key)),
                    )?,)*
                })
            }
        }
    };
    (@default) => { None };
    (@default $default:expr) => { Some(saltire_value::Value::from($default)) };
    (@reader $reader:ty $(, $unused:ty)?) => { $reader };
}

pub(crate) use options;
