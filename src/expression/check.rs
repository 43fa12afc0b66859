//! Checks every name in an expression, and rewrites it so that it pays for its work. Nothing reaches the evaluator unless this
//! walk knows it, so what the crate can do beyond that is out of a rule's reach.

use std::collections::{BTreeMap, BTreeSet};

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue, SelectExpr};

use super::Names;
use super::budget::{STEP, VALUE};
use super::functions::Pattern;
use super::types::{Type, advice};
use crate::facts::view::{ALL, Each, Subject};
use crate::model::quote;

/// What `type(x)` is compared with.
const TYPE_NAMES: [&str; 8] = ["bool", "int", "uint", "double", "string", "list", "map", "null_type"];
const DEEPEST: usize = 100;

#[derive(Default)]
pub struct Checker {
    variables: Vec<(&'static str, Type)>,
    /// Those of the macros around the present place.
    locals: Vec<(String, Type)>,
    depth: usize,
    nodes: u64,
    pub names: Names,
    /// The keys of documents that the expression spells out. An error may show these.
    pub keys: BTreeSet<String>,
    /// By the names of the variables that stand for them.
    pub patterns: BTreeMap<String, Pattern>,
    /// Each with the id of its node.
    pub errors: Vec<(u64, String)>,
}

/// The error is what is wrong with the node itself.
pub type Checked = Result<Type, String>;

impl Checker {
    pub fn new(each: Each) -> Self {
        let own = Subject::blank(each).variables(ALL).0;
        let variables = own.iter().map(|variable| (variable.name, Type::of(&variable.value)));
        Self { variables: variables.chain([("now", Type::Time)]).collect(), ..Self::default() }
    }

    /// After an error it goes on, so that one run reports them all.
    pub fn check(&mut self, node: &mut IdedExpr) -> Type {
        (self.depth, self.nodes) = (self.depth + 1, self.nodes + 1);
        let id = node.id;
        let checked = if self.depth > DEEPEST { Err("is nested too deeply".into()) } else { self.type_of(node) };
        self.depth -= 1;
        checked.unwrap_or_else(|why| {
            self.errors.push((id, why));
            Type::Any
        })
    }

    /// For a value that is about to be copied or gone through.
    pub fn take(&mut self, node: &mut IdedExpr) -> Type {
        let found = self.check(node);
        let is_short = matches!(&node.expr, Expr::Literal(LiteralValue::String(text)) if text.len() as u64 <= VALUE);
        if !found.is_small() && !is_short {
            wrap("@take", node, 1);
        }
        found
    }

    fn type_of(&mut self, node: &mut IdedExpr) -> Checked {
        let (found, replacement) = match &mut node.expr {
            Expr::Literal(value) => (of_literal(value)?, None),
            Expr::Ident(name) => (self.variable(name)?, None),
            Expr::Select(select) => self.select(select)?,
            Expr::Call(call) => self.call(call)?,
            Expr::Comprehension(comprehension) => (self.comprehension(comprehension)?, None),
            Expr::List(list) => {
                let elements: Vec<_> = list.elements.iter_mut().map(|element| self.take(element)).collect();
                (Type::List(either(elements)?.into()), None)
            }
            Expr::Map(map) => {
                let (mut keys, mut values) = (Vec::new(), Vec::new());
                for entry in &mut map.entries {
                    let EntryExpr::MapEntry(entry) = &mut entry.expr else { return Err("expected a map".into()) };
                    keys.push(self.take(&mut entry.key));
                    values.push(self.take(&mut entry.value));
                }
                // A type in both places would double in size with each macro.
                let key = Some(either(keys)?).filter(|key| key.element().is_none()).unwrap_or(Type::Any);
                (Type::Map(key.into(), either(values)?.into()), None)
            }
            Expr::Struct(_) | Expr::Unspecified => return Err("a rule can make lists and maps, but no messages".into()),
        };
        if let Some(replacement) = replacement {
            node.expr = replacement.expr;
        }
        Ok(found)
    }

    fn variable(&mut self, name: &str) -> Checked {
        if let Some((_, found)) = self.locals.iter().rfind(|(local, _)| local == name) {
            return Ok(found.clone());
        }
        if let Some((name, found)) = self.variables.iter().find(|(known, _)| *known == name) {
            self.names.variables.insert(name);
            return Ok(found.clone());
        }
        if TYPE_NAMES.contains(&name) {
            return Ok(Type::Kind);
        }
        if Each::named(name).is_some() {
            return Err(format!("`{name}` is only a variable of a rule that has `each = \"{name}\"`"));
        }
        let locals = self.locals.iter().map(|(name, _)| name.as_str()).filter(|name| !name.starts_with('@'));
        let known = self.variables.iter().map(|(name, _)| *name).chain(locals);
        Err(format!("{} is no variable of this rule. {}", quote(name), advice(name, known)))
    }

    fn select(&mut self, select: &mut SelectExpr) -> Result<(Type, Option<IdedExpr>), String> {
        let owner = self.check(&mut select.operand);
        let found = self.field(&owner, &select.field)?;
        if !select.test {
            return Ok((found, None));
        }
        let replacement = if matches!(owner, Type::Object(_)) {
            self.read_all_of(&found);
            call("@filled", [selection(std::mem::take(&mut select.operand), &select.field)])
        } else {
            call("@has", [std::mem::take(&mut *select.operand), word(&select.field)])
        };
        Ok((Type::Flag, Some(replacement)))
    }

    pub fn field(&mut self, owner: &Type, name: &str) -> Checked {
        match owner {
            Type::Object(fields) => match fields.iter().find(|(known, _)| *known == name) {
                Some((name, found)) => {
                    self.names.fields.insert(name);
                    Ok(found.clone())
                }
                None => Err(format!(
                    "{} is no field here. {}",
                    quote(name),
                    advice(name, fields.iter().map(|(name, _)| *name))
                )),
            },
            Type::Any | Type::Map(..) => {
                self.keys.insert(name.to_owned());
                Ok(if let Type::Map(_, value) = owner { (**value).clone() } else { Type::Any })
            }
            _ => Err(format!("{} is no field, since {} has none", quote(name), owner.name())),
        }
    }

    /// Only the fields that are read are made, and `has()` of an object looks at all of them.
    fn read_all_of(&mut self, found: &Type) {
        let Type::Object(fields) = found else { return };
        for (name, inner) in fields.iter() {
            self.names.fields.insert(name);
            self.read_all_of(inner);
        }
    }

    /// The parser has turned each macro into a loop with an accumulator.
    fn comprehension(&mut self, it: &mut ComprehensionExpr) -> Checked {
        let range = self.check(&mut it.iter_range);
        let element = range
            .element()
            .ok_or_else(|| format!("a macro goes through a list or a map, and this is {}", range.name()))?;
        let (start, outer, nodes) = (self.check(&mut it.accu_init), self.locals.len(), self.nodes);
        self.locals.extend([(it.accu_var.clone(), start), (it.iter_var.clone(), unless_empty(element))]);
        self.check(&mut it.loop_cond);
        let step = self.check(&mut it.loop_step);
        self.locals.truncate(outer);
        wrap("@range", &mut it.iter_range, STEP.max((self.nodes - nodes) * VALUE / 4));
        Ok(if matches!(step, Type::List(_)) { step } else { Type::Flag })
    }
}

/// An empty list has no type of element to hold a rule to.
pub fn unless_empty(element: Type) -> Type {
    if element == Type::Null { Type::Any } else { element }
}

fn either(types: Vec<Type>) -> Checked {
    let mut types = types.into_iter();
    let first = types.next().unwrap_or(Type::Null);
    types.try_fold(first, Type::or)
}

fn of_literal(value: &LiteralValue) -> Checked {
    Ok(match value {
        LiteralValue::Boolean(_) => Type::Flag,
        LiteralValue::Double(_) => Type::Fraction,
        LiteralValue::Int(_) | LiteralValue::UInt(_) => Type::Whole,
        LiteralValue::Null => Type::Null,
        LiteralValue::String(text) => Type::Words([text.inner().to_owned()].into()),
        LiteralValue::Bytes(_) => return Err("no field has bytes. Write the text without the `b`".into()),
    })
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

pub fn call<const N: usize>(function: &str, arguments: [IdedExpr; N]) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args: arguments.into() }))
}

pub fn selection(operand: Box<IdedExpr>, field: &str) -> IdedExpr {
    node(Expr::Select(SelectExpr { operand, field: field.to_owned(), test: false }))
}

pub fn word(text: &str) -> IdedExpr {
    node(Expr::Literal(LiteralValue::String(text.to_owned().into())))
}

fn number(number: u64) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int((number as i64).into())))
}

pub fn wrap(function: &str, inner: &mut IdedExpr, cost: u64) {
    *inner = call(function, [std::mem::take(inner), number(cost)]);
}
