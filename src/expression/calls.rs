//! The operators and functions that a rule may use.

use std::mem::take;

use cel::common::ast::{CallExpr, Expr, IdedExpr, LiteralValue, operators as op};

use super::budget::VALUE;
use super::check::{Checked, Checker, call, selection, unless_empty, word, wrap};
use super::functions::Pattern;
use super::times::Timely;
use super::types::{TEXT, Type, advice};
use crate::facts::package_pattern;
use crate::facts::view::Sort;
use crate::model::quote;

/// How a function is written, and how many arguments stand in its brackets.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain(usize),
    Method(usize),
}

use Form::{Method, Plain};

/// None of these gives more than a fixed multiple of what it is given.
const FUNCTIONS: &[(&[&str], &[Form], Type)] = &[
    (&["contains", "startsWith", "endsWith"], &[Method(1)], Type::Flag),
    (&["matches"], &[Method(1), Plain(2)], Type::Flag),
    (&["size"], &[Plain(1), Method(0)], Type::Whole),
    (&["lowerAscii", "upperAscii", "trim"], &[Method(0)], TEXT),
    (&["split"], &[Method(1)], Type::Any),
    (&["versionIn"], &[Plain(2)], Type::Flag),
    (&["int", "uint"], &[Plain(1)], Type::Whole),
    (&["double"], &[Plain(1)], Type::Fraction),
    (&["string"], &[Plain(1)], TEXT),
    (&["bool"], &[Plain(1)], Type::Flag),
    (&["type"], &[Plain(1)], Type::Kind),
    (&["timestamp"], &[Plain(1)], Type::Time),
    (&["duration"], &[Plain(1)], Type::Span),
    (
        &["getFullYear", "getMonth", "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear"],
        &[Method(0)],
        Type::Whole,
    ),
    (&["getHours", "getMinutes", "getSeconds"], &[Method(0)], Type::Whole),
];

/// The parser has expanded those that are written rightly.
const MACROS: [&str; 6] = ["has", "all", "exists", "exists_one", "map", "filter"];

type Rewritten = Result<(Type, Option<IdedExpr>), String>;

impl Checker {
    /// Gives the type, and what is to stand in the call's place.
    pub fn call(&mut self, it: &mut CallExpr) -> Rewritten {
        let name = it.func_name.as_str();
        let found = match (name, it.args.as_mut_slice()) {
            (op::LOGICAL_AND | op::LOGICAL_OR | op::LOGICAL_NOT | op::NOT_STRICTLY_FALSE, operands) => {
                for operand in operands {
                    self.check(operand);
                }
                Type::Flag
            }
            (op::CONDITIONAL, [condition, one, other]) => {
                self.check(condition);
                self.check(one).or(self.check(other))?
            }
            (op::EQUALS | op::NOT_EQUALS, [left, right]) => self.compare(left, right, Type::check_equality)?,
            (op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS, [left, right]) => {
                self.compare(left, right, Type::check_order)?
            }
            (op::IN, [left, right]) => self.compare(left, right, |value, all| match all.element() {
                Some(element) => value.check_equality(&unless_empty(element)),
                None => Err(format!(
                    "`in` looks into a list or a map, and this is {}. Use `contains` or `has()`",
                    all.name()
                )),
            })?,
            (op::INDEX, [owner, index]) => self.index(owner, index)?,
            (op::NEGATE, [operand]) => self.take(operand),
            // The crate adds to a macro's accumulator in place, as long as this step keeps its form.
            (op::ADD, [sum, more]) if matches!(&sum.expr, Expr::Ident(name) if name.starts_with('@')) => {
                self.check(more)
            }
            (op::ADD | op::SUBSTRACT | op::MULTIPLY | op::DIVIDE | op::MODULO, [left, right]) => {
                return self.arithmetic(name, left, right);
            }
            _ => return self.function(it),
        };
        Ok((found, None))
    }

    fn compare(
        &mut self,
        left: &mut IdedExpr,
        right: &mut IdedExpr,
        check: fn(&Type, &Type) -> Result<(), String>,
    ) -> Checked {
        let (one, other) = (self.take(left), self.take(right));
        // A limit such as `80.0` has no fraction to lose.
        let as_written = |found, node: &IdedExpr| match &node.expr {
            Expr::Literal(LiteralValue::Double(limit)) if limit.fract() == 0.0 => Type::Whole,
            _ => found,
        };
        check(&as_written(one, left), &as_written(other, right)).map(|()| Type::Flag)
    }

    fn index(&mut self, owner: &mut IdedExpr, index: &mut IdedExpr) -> Checked {
        let (owner, key) = (self.check(owner), self.take(index));
        match (&owner, literal(index)) {
            (Type::List(element), _) => Ok(unless_empty((**element).clone())),
            (Type::Map(keys, value), _) => {
                key.check_equality(&unless_empty((**keys).clone())).map(|()| (**value).clone())
            }
            (_, Some(name)) => self.field(&owner, name),
            (Type::Any, None) => Ok(Type::Any),
            _ => Err(format!("{} cannot be indexed like this", owner.name())),
        }
    }

    fn arithmetic(&mut self, sign: &str, left: &mut IdedExpr, right: &mut IdedExpr) -> Rewritten {
        let (one, other) = (self.take(left), self.take(right));
        let are_whole = one.is_whole() && other.is_whole();
        let found = match (sign, one, other) {
            (op::MODULO, ..) => return Ok((Type::Whole, None)),
            (op::DIVIDE, ..) if are_whole => return Ok((Type::Truncated, None)),
            (op::DIVIDE, ..) => return Ok((Type::Fraction, Some(call("@quotient", [take(left), take(right)])))),
            (op::MULTIPLY, Type::Truncated, _)
            | (op::MULTIPLY, _, Type::Truncated)
            | (_, Type::Truncated, Type::Fraction)
            | (_, Type::Fraction, Type::Truncated) => {
                return Err("`/` drops the fraction of whole numbers before this. Write `double(a) / double(b)`".into());
            }
            (op::SUBSTRACT, Type::Time, Type::Time) => Type::Span,
            (_, Type::Time, Type::Span) | (_, Type::Span, Type::Time) => Type::Time,
            (_, Type::Text(_) | Type::Words(_), Type::Text(_) | Type::Words(_)) => TEXT,
            (_, one, other) => one.or(other)?,
        };
        Ok((found, Some(call("@calculate", [take(left), take(right), word(sign)]))))
    }

    fn function(&mut self, it: &mut CallExpr) -> Rewritten {
        let name = it.func_name.as_str();
        let form = if it.target.is_some() { Method(it.args.len()) } else { Plain(it.args.len()) };
        let mut arguments: Vec<_> = it.target.as_deref_mut().into_iter().chain(&mut it.args).collect();
        let mut types = Vec::new();
        for argument in &mut arguments {
            types.push(if matches!(name, "size" | "versionIn") { self.check(argument) } else { self.take(argument) });
        }
        let found = result_of(name, form)?;
        if name != "versionIn" && types.iter().any(|given| matches!(given, Type::Object(_))) {
            return Err(format!("`{name}` is given a whole item. Give it one of its fields"));
        }
        Ok(match (name, arguments.as_mut_slice(), types.as_slice()) {
            ("size", [value], _) => (found, Some(call("@size", [take(value)]))),
            ("matches", [text, pattern], _) => (found, Some(self.matches(take(text), take(pattern))?)),
            ("versionIn", [item, range], [given, _]) => (found, Some(self.version_in(take(item), given, take(range))?)),
            ("split", [text, _], _) => {
                // Each letter may become a value of its own.
                wrap("@take", text, VALUE);
                (Type::List(TEXT.into()), None)
            }
            (_, [value], [given]) if is_about_time(name, given) => {
                literal(value).map_or(Ok(()), |text| check_time(name, text))?;
                (found, Some(call("@time", [take(value), word(name)])))
            }
            ("string" | "trim" | "lowerAscii" | "upperAscii", _, [given @ Type::Text(Sort::Version)]) => {
                (given.clone(), None)
            }
            ("string" | "trim", _, [given @ Type::Text(_)]) => (given.clone(), None),
            ("lowerAscii", _, [given @ Type::Text(Sort::OneOf(words))])
                if words.iter().all(|word| word.to_lowercase() == *word) =>
            {
                (given.clone(), None)
            }
            ("contains", _, [Type::List(_) | Type::Map(..), _]) => {
                return Err("`contains` is for text. Write `value in list`".into());
            }
            ("double", _, [Type::Truncated]) => {
                return Err("`/` has dropped the fraction before `double`. Write `double(a) / double(b)`".into());
            }
            _ => (found, None),
        })
    }

    fn matches(&mut self, text: IdedExpr, pattern: IdedExpr) -> Result<IdedExpr, String> {
        let Some(written) = literal(&pattern) else { return Ok(call("@matches", [text, pattern])) };
        let compiled = Pattern::new(written).map_err(|why| {
            let why = why.to_string();
            format!(
                "{} is no usable pattern: {}",
                quote(written),
                why.rsplit("error: ").next().unwrap_or_default().trim_end_matches('.')
            )
        })?;
        let name = format!("@{written}");
        self.patterns.insert(name.clone(), compiled);
        Ok(call("@matches", [text, IdedExpr { id: 0, expr: Expr::Ident(name) }]))
    }

    fn version_in(&mut self, item: IdedExpr, given: &Type, mut range: IdedExpr) -> Result<IdedExpr, String> {
        // To read two fields of anything but a plain name would double the work at each level of nesting.
        let is_item = matches!(given, Type::Object(_)) && is_name(&item) && self.field(given, "purl").is_ok();
        let version = ["version", "packageVersion"].into_iter().find(|name| is_item && self.field(given, name).is_ok());
        let version = version.ok_or("`versionIn` takes a component or a finding, and then a range")?;
        match literal(&range) {
            Some(text) => package_pattern::check_range(text)?,
            None => wrap("@take", &mut range, 1),
        }
        let [mut purl, mut version] = ["purl", version].map(|field| selection(item.clone().into(), field));
        wrap("@take", &mut purl, 1);
        wrap("@take", &mut version, VALUE);
        Ok(call("@versionIn", [purl, version, range]))
    }
}

fn is_name(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Select(select) => is_name(&select.operand),
        other => matches!(other, Expr::Ident(_)),
    }
}

/// The text that the rule spells out here, also where it is paid for.
fn literal(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        Expr::Call(paid) if paid.func_name == "@take" => literal(paid.args.first()?),
        _ => None,
    }
}

fn result_of(name: &str, form: Form) -> Checked {
    let Some((_, forms, found)) = FUNCTIONS.iter().find(|(names, ..)| names.contains(&name)) else {
        if MACROS.contains(&name) {
            return Err(format!("`{name}` is misused. A macro is written as `has(a.b)` or `list.all(x, x > 0)`"));
        }
        let known = FUNCTIONS.iter().flat_map(|(names, ..)| names.iter().copied()).chain(MACROS);
        return Err(format!("{} is no function. {}", quote(name), advice(name, known)));
    };
    match forms.first().filter(|_| !forms.contains(&form)) {
        Some(Plain(count)) => {
            Err(format!("write `{name}({})`", ["a", "b"].get(..*count).unwrap_or_default().join(", ")))
        }
        Some(Method(count)) => Err(format!("write `a.{name}({})`", "b".repeat(*count))),
        None => Ok(found.clone()),
    }
}

fn is_about_time(function: &str, given: &Type) -> bool {
    matches!(function, "timestamp" | "duration")
        || function.starts_with("get")
        || (*given == Type::Time && matches!(function, "int" | "string"))
}

fn check_time(function: &str, text: &str) -> Result<(), String> {
    let example = if function == "duration" { "`48h` or `1h30m`" } else { "`2027-03-01T00:00:00Z`" };
    Timely::parse(function, text)
        .map(drop)
        .ok_or_else(|| format!("{} is no {function}. Write one like {example}", quote(text)))
}
