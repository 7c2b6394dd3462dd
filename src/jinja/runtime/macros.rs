//! How Jinja2 calls a macro. Only a missing argument takes the default, not an undefined one, and a
//! macro accepts `caller`, extra arguments or extra keywords only if its body names them.

use std::sync::Arc;

use minijinja::{State, Value};

use super::Transcript;
use crate::jinja::budget;
use crate::jinja::error::{Result, failure};
use crate::jinja::python::{Args, Dict, Instance, dict, instance, tuple};

#[derive(Debug, Default)]
pub(crate) struct Signature {
    /// `None` for the body of a call block.
    pub name: Option<String>,
    pub parameters: Vec<String>,
    /// How many of the last parameters have one.
    pub defaults: usize,
    pub reads_caller: bool,
    pub takes_kwargs: bool,
    pub takes_varargs: bool,
    /// Whether it is defined inside a block, whose variables it shares.
    pub is_inner: bool,
    /// The most steps that one pass through the body takes.
    pub cost: usize,
}

impl Signature {
    fn declares_caller(&self) -> bool {
        self.parameters.iter().any(|name| name == "caller")
    }

    /// The variables besides the parameters that a call sets, in the order in which it passes them.
    pub fn variables<'s>(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        let implicit = [self.reads_caller && !self.declares_caller(), self.takes_kwargs, self.takes_varargs];
        ["caller", "kwargs", "varargs"]
            .into_iter()
            .zip(implicit)
            .filter_map(|(name, is_set)| is_set.then_some(name))
    }

    /// What the body finds on the stack: for each default, last first, whether it is needed; the
    /// parameters; and the implicit [`variables`](Self::variables).
    fn bind(&self, args: Args) -> Result<Vec<Value>> {
        let refuse = |problem: String| {
            failure(format_args!("macro '{}' {problem}", self.name.as_deref().unwrap_or("caller")))
        };
        if args.keyword("self").is_some() {
            return Err(refuse("cannot be given `self` by name".into()));
        }
        budget::spend(args.keywords().len() * (1 + self.parameters.len()))?;
        let (given, extra) = args.positional.split_at(args.positional.len().min(self.parameters.len()));
        let by_name = &self.parameters[given.len()..];
        let argument =
            |position: usize| given.get(position).or_else(|| args.keyword(&self.parameters[position]));
        let mut stack = Vec::with_capacity(self.defaults + self.parameters.len() + 3);
        let positions = 0..self.parameters.len();
        stack.extend(
            positions
                .clone()
                .rev()
                .take(self.defaults)
                .map(|position| Value::from(argument(position).is_none())),
        );
        stack.extend(positions.map(|position| argument(position).cloned().unwrap_or_default()));

        let found_caller = if by_name.is_empty() {
            self.declares_caller()
        } else {
            by_name.iter().any(|name| name == "caller")
        };
        let takes_caller = self.reads_caller && !found_caller;
        if takes_caller && self.declares_caller() {
            return Err(refuse("was given `caller` twice".into()));
        } else if takes_caller {
            stack
                .push(args.keyword("caller").filter(|caller| !caller.is_none()).cloned().unwrap_or_default());
        }
        let is_bound = |name: &str| {
            takes_caller && name == "caller" || by_name.iter().any(|parameter| parameter == name)
        };
        let mut keywords = args.keywords().filter(|(name, _)| !is_bound(name));
        if self.takes_kwargs {
            stack.push(dict(Dict::from_distinct(
                keywords.map(|(name, value)| (name.into(), value.clone())).collect(),
            ))?);
        } else if let Some((name, _)) = keywords.next() {
            return Err(refuse(format!("takes no keyword argument '{name}'")));
        }
        if self.takes_varargs {
            stack.push(tuple(extra.to_vec())?);
        } else if !extra.is_empty() {
            return Err(refuse(format!("takes no more than {} arguments", self.parameters.len())));
        }
        Ok(stack)
    }
}

pub(super) struct Macro {
    /// MiniJinja's macro, which runs the body with its closure.
    body: Value,
    signature: Arc<Signature>,
}

impl Macro {
    pub fn create(body: &Value, signature: &Arc<Signature>, enclosed: usize) -> Result<Value> {
        // MiniJinja keeps every closure until the render ends.
        budget::hold(if enclosed > 0 { 512 + 64 * enclosed } else { 0 })?;
        instance(Self { body: body.clone(), signature: signature.clone() }, [])
    }

    /// Runs the body inside a block of the transcript, and returns where that starts.
    pub fn run(&self, state: &mut State, args: Args) -> Result<usize> {
        budget::spend(30 + self.signature.cost)?;
        let stack = self.signature.bind(args)?;
        let start = Transcript::with(Transcript::open);
        budget::nested(|| self.body.call(state, &stack)).map(|_| start)
    }
}

impl Instance for Macro {
    fn type_name(&self) -> &'static str {
        "Macro"
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        let signature = &self.signature;
        Ok(Some(match name {
            "name" => signature.name.as_deref().into(),
            "arguments" => tuple(signature.parameters.iter().map(Value::from).collect())?,
            "caller" => signature.reads_caller.into(),
            "explicit_caller" => signature.declares_caller().into(),
            "catch_kwargs" => signature.takes_kwargs.into(),
            "catch_varargs" => signature.takes_varargs.into(),
            _ => return Ok(None),
        }))
    }

    fn repr(&self) -> Result<String> {
        Ok(self
            .signature
            .name
            .as_ref()
            .map_or_else(|| "<Macro anonymous>".into(), |name| format!("<Macro '{name}'>")))
    }

    fn call(&self, state: &mut State, args: Args) -> Result<Value> {
        let start = self.run(state, args)?;
        Transcript::with(|it| it.cut(start))
    }

    fn is_scoped(&self) -> bool {
        self.signature.is_inner
    }

    fn identity(&self) -> Option<usize> {
        (!self.signature.is_inner).then(|| Arc::as_ptr(&self.signature).addr())
    }
}
