//! The attribute that declares a function. `saltire_modules::function` explains its use.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, Expr, FnArg, Ident, ItemFn, ItemStruct, LitStr, Pat, PatType, Type,
    parse_macro_input,
};

#[proc_macro_attribute]
pub fn function(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut settings = Settings::default();
    let parser = syn::meta::parser(|meta| settings.parse(&meta));
    parse_macro_input!(arguments with parser);
    let body = parse_macro_input!(item as ItemFn);
    declare(settings, body).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[derive(Default)]
struct Settings {
    name: Option<LitStr>,
    aliases: Vec<LitStr>,
    outputter: Option<LitStr>,
    quick: bool,
    refuses: Vec<Expr>,
    may_refuse: Vec<Expr>,
}

impl Settings {
    fn parse(&mut self, meta: &syn::meta::ParseNestedMeta) -> syn::Result<()> {
        match meta.path.require_ident()?.to_string().as_str() {
            "name" => self.name = Some(meta.value()?.parse()?),
            "alias" => self.aliases.push(meta.value()?.parse()?),
            "outputter" => self.outputter = Some(meta.value()?.parse()?),
            "quick" => self.quick = true,
            "refuses" => self.refuses.push(meta.value()?.parse()?),
            "may_refuse" => self.may_refuse.push(meta.value()?.parse()?),
            _ => {
                let known = "`name`, `alias`, `outputter`, `quick`, `refuses` or `may_refuse`";
                return Err(meta.error(format!("expected {known}")));
            }
        }
        Ok(())
    }
}

/// Keeps the body as it is, and adds `declare_<name>`, which `functions!` calls.
fn declare(settings: Settings, mut body: ItemFn) -> syn::Result<Tokens> {
    let ident = body.sig.ident.clone();
    let name = settings.name.map_or_else(|| ident.unraw().to_string(), |name| name.value());
    let help = help_text(&body.attrs);
    if help.is_empty() {
        return Err(syn::Error::new_spanned(&ident, "a function needs help text"));
    }

    let mut context = None;
    let mut parameters = Vec::new();
    for input in &mut body.sig.inputs {
        match input {
            FnArg::Typed(input) => match &*input.ty {
                Type::Reference(reference) => context = Some(reference.elem.clone()),
                _ => parameters.push(Parameter::take(input)?),
            },
            FnArg::Receiver(receiver) => {
                return Err(syn::Error::new_spanned(receiver, "a function cannot take `self`"));
            }
        }
    }

    // A function that takes no context can join any registry.
    let (generics, context_type, context_argument) = match context {
        Some(context) => (quote!(), quote!(#context), quote!(context,)),
        None => (quote!(<C>), quote!(C), quote!()),
    };
    let Settings { aliases, outputter, quick, refuses, may_refuse, .. } = settings;
    let outputter = outputter.map_or_else(|| quote!(None), |name| quote!(Some(#name)));
    let describe = parameters.iter().map(Parameter::describe);
    let extract = parameters.iter().map(Parameter::extract);
    let unwrap = returns_result(&body).then(|| quote!(?));
    let declaration = format_ident!("declare_{}", ident.unraw());
    let api = quote!(::saltire_modules::function);
    Ok(quote! {
        #body

        #[doc(hidden)]
        pub(crate) fn #declaration #generics() -> #api::Function<#context_type> {
            #api::Function {
                name: #name,
                aliases: &[#(#aliases),*],
                help: #help,
                outputter: #outputter,
                quick: #quick,
                refusals: #api::Refusals {
                    always: &[#(#refuses),*],
                    sometimes: &[#(#may_refuse),*],
                },
                parameters: || {
                    <[Vec<#api::Parameter>]>::concat::<#api::Parameter>(&[#(#describe),*])
                },
                body: |context, arguments| Ok(#ident(#context_argument #(#extract),*) #unwrap .into()),
            }
        }
    })
}

/// Makes a struct stand for a run of parameters, one for each field.
#[proc_macro_derive(Parameters, attributes(default))]
pub fn derive_parameters(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as ItemStruct);
    group(item).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn group(mut item: ItemStruct) -> syn::Result<Tokens> {
    let (mut fields, mut parameters) = (Vec::new(), Vec::new());
    for field in &mut item.fields {
        let Some(name) = &field.ident else {
            return Err(syn::Error::new_spanned(field, "a parameter needs a plain name"));
        };
        parameters.push(Parameter::new(name, &field.ty, &mut field.attrs)?);
        fields.push(name.clone());
    }
    let name = item.ident;
    let describe = parameters.iter().map(Parameter::describe);
    let extract = parameters.iter().map(Parameter::extract);
    let api = quote!(::saltire_modules::function);
    Ok(quote! {
        impl #api::Parameters for #name {
            fn describe(_: &'static str, _: Option<::saltire_value::Value>) -> Vec<#api::Parameter> {
                <[Vec<#api::Parameter>]>::concat::<#api::Parameter>(&[#(#describe),*])
            }

            fn extract(_: &'static str, arguments: &mut #api::Bound) -> ::saltire_modules::Result<Self> {
                Ok(Self { #(#fields: #extract),* })
            }
        }
    })
}

/// Lists declared functions: `functions![ping, echo]`.
#[proc_macro]
pub fn functions(list: TokenStream) -> TokenStream {
    let parser = syn::punctuated::Punctuated::<syn::Path, syn::Token![,]>::parse_terminated;
    let mut paths = parse_macro_input!(list with parser);
    for last in paths.iter_mut().filter_map(|path| path.segments.last_mut()) {
        last.ident = format_ident!("declare_{}", last.ident.unraw());
    }
    let paths = paths.iter();
    quote!(vec![#(#paths()),*]).into()
}

fn returns_result(body: &ItemFn) -> bool {
    let syn::ReturnType::Type(_, returned) = &body.sig.output else { return false };
    let Type::Path(returned) = &**returned else { return false };
    returned.path.segments.last().is_some_and(|name| name.ident == "Result")
}

fn help_text(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = lines.filter_map(|doc| match &doc.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(line), .. }) => Some(line.value()),
        _ => None,
    });
    let lines = lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

struct Parameter {
    name: String,
    ty: Type,
    default: Option<Expr>,
}

impl Parameter {
    /// Reads one parameter, and strips its `#[default(..)]`, which Rust does not know.
    fn take(input: &mut PatType) -> syn::Result<Self> {
        let Pat::Ident(binding) = &*input.pat else {
            return Err(syn::Error::new_spanned(&input.pat, "a parameter needs a plain name"));
        };
        Self::new(&binding.ident, &input.ty, &mut input.attrs)
    }

    fn new(name: &Ident, ty: &Type, attributes: &mut Vec<Attribute>) -> syn::Result<Self> {
        let mut defaults =
            attributes.extract_if(.., |attribute| attribute.path().is_ident("default"));
        let default = defaults.next().map(|attribute| attribute.parse_args()).transpose()?;
        let name = name.unraw().to_string();
        // As in Rust, one underscore in front only says that the body has no use for it.
        let name = name.strip_prefix('_').filter(|rest| !rest.starts_with('_')).unwrap_or(&name);
        Ok(Self { name: name.to_owned(), ty: ty.clone(), default })
    }

    fn describe(&self) -> Tokens {
        let Self { name, ty, default } = self;
        let default = default.as_ref().map_or(quote!(None), |value| quote!(Some((#value).into())));
        quote!(<#ty as ::saltire_modules::function::Parameters>::describe(#name, #default))
    }

    fn extract(&self) -> Tokens {
        let Self { name, ty, .. } = self;
        quote!(<#ty as ::saltire_modules::function::Parameters>::extract(#name, arguments)?)
    }
}
