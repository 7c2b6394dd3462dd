//! The `tojson` that servers put in place of MiniJinja's: `json.dumps`, on whatever MiniJinja can serialize.

use minijinja::Value;
use minijinja::value::{Kwargs, ValueKind};

use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::Result;
use crate::jinja::python::{Dict, Shape, dict, iteration, json, list};

pub(super) fn to_json(value: &Value, options: Kwargs) -> Result<String> {
    let shape = Shape { keywords: options.args().map(Into::into).collect(), ..Shape::default() };
    let values = iteration::gather(options.args().map(|name| plain(&options.peek(name)?)))?;
    let mut out = Buffer::default();
    shape.call(&values, |args| json::write(&mut out, &plain(value)?, args))?;
    Ok(out.into_string())
}

fn plain(value: &Value) -> Result<Value> {
    budget::nested(|| match value.kind() {
        ValueKind::Undefined => Ok(().into()),
        ValueKind::Seq | ValueKind::Iterable => {
            list(iteration::gather(value.try_iter()?.map(|item| plain(&item)))?)
        }
        ValueKind::Map => {
            let entries = value.try_iter()?.map(|key| Ok((plain(&key)?, plain(&value.get_item(&key)?)?)));
            dict(Dict::from_distinct(entries.collect::<Result<_>>()?))
        }
        ValueKind::Plain => Ok(value.to_string().into()),
        _ => Ok(value.clone()),
    })
}
