//! One expression from its text to its answers.

use std::collections::{BTreeMap, BTreeSet};

use cel::common::types::CelBool;
use cel::parser::Parser;
use cel::{Context, DeclarationError, ExecutionError, IdedExpr, Value};

use super::budget::Budget;
use super::check::Checker;
use super::functions::{Pattern, environment};
use super::times::Timely;
use super::values::{self, Evaluated, OURS};
use super::{Answer, Names};
use crate::facts::view::{Each, Subject};
use crate::model::identifier;
use crate::util::limits;
use crate::util::time::Time;

const NESTING: u16 = 48;
/// The parser looks ahead by recursion before it counts the nesting, so its stack must hold an expression that only opens brackets.
const PARSER_STACK: usize = 128 * 1024 * 1024;

pub struct Expression {
    tree: IdedExpr,
    names: Names,
    keys: BTreeSet<String>,
    patterns: BTreeMap<String, Pattern>,
}

impl std::fmt::Debug for Expression {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.tree.fmt(f)
    }
}

impl Expression {
    /// The error has all that is wrong, each with its place in the text.
    pub fn compile(text: &str, each: Each) -> Result<Self, Vec<String>> {
        limits::EXPRESSION_BYTES.check(text.len()).map_err(|limit| vec![format!("it {limit}")])?;
        let compiled = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .stack_size(PARSER_STACK)
                .spawn_scoped(scope, || Self::parse_and_check(text, each));
            thread.ok()?.join().ok()
        });
        compiled.unwrap_or_else(|| Err(vec!["the parser could not run to its end".into()]))
    }

    fn parse_and_check(text: &str, each: Each) -> Result<Self, Vec<String>> {
        let (mut tree, source) =
            Parser::new().max_recursion_depth(NESTING).parse_with_source_info(text).map_err(|all| {
                // What follows a syntax error is mostly its echo.
                Vec::from_iter(all.errors.first().map(|first| {
                    let why =
                        first.msg.split(" expecting ").next().unwrap_or_default().trim_start_matches("Syntax error: ");
                    let is_deep = first.pos.0 == 0 || why.contains("Recursion limit");
                    let why = if is_deep { format!("it has more than {NESTING} levels") } else { identifier(why) };
                    format!(
                        "{}it is no CEL: {why}{}",
                        place(text, first.pos.0 as usize, first.pos.1 as usize),
                        hint(text, &first.msg)
                    )
                }))
            })?;
        let mut checker = Checker::new(each);
        checker.check(&mut tree);
        let Checker { names, keys, patterns, errors, .. } = checker;
        if !errors.is_empty() {
            let placed = |(id, why): (u64, String)| {
                let before = source.offset_for(id).and_then(|(start, _)| text.get(..start as usize));
                let (line, column) = before.map_or((0, 0), |before| {
                    (before.split('\n').count(), before.rsplit('\n').next().unwrap_or_default().chars().count() + 1)
                });
                format!("{}{why}", place(text, line, column))
            };
            return Err(errors.into_iter().map(placed).collect());
        }
        Ok(Self { tree, names, keys, patterns })
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    /// It is absent if the value is neither true nor false.
    fn evaluate(&self, context: &Context<'_, '_>) -> Evaluated<Option<bool>> {
        Ok(Value::resolve_val(&self.tree, context)?.downcast_ref::<CelBool>().map(|flag| *flag.inner()))
    }

    /// The crate's own words hold the values that it met.
    fn explain(&self, error: &ExecutionError) -> String {
        match error {
            ExecutionError::FunctionError { function, message } if function == OURS => message.clone(),
            ExecutionError::NoSuchKey(key) if self.keys.contains(&**key) => format!("the key `{key}` is absent"),
            ExecutionError::NoSuchKey(_) => "a key is absent".into(),
            ExecutionError::IndexOutOfBounds(_) => "an index is past the end of its list".into(),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "it divides by zero".into(),
            ExecutionError::Overflow(..) => "a number or a time is out of range".into(),
            ExecutionError::FunctionError { .. } => "a value cannot be converted".into(),
            _ => "a value is of another type than the rule expects".into(),
        }
    }
}

/// For what people bring from other languages.
fn hint(text: &str, why: &str) -> &'static str {
    if why.contains("at: '=>") {
        ". A macro is written as `list.all(x, x > 0)`"
    } else if why.contains("at: '=") {
        ". Compare with `==`"
    } else if why.contains("token recognition") && why.contains('\\') {
        ". Write a pattern as a raw string, as in `r\"\\d+\"`"
    } else if text.split([' ', '\n', '(']).any(|word| ["and", "or", "not"].contains(&word)) {
        ". Write `&&`, `||` and `!` in place of words"
    } else {
        ""
    }
}

fn place(text: &str, line: usize, column: usize) -> String {
    match line {
        0 => String::new(),
        _ if text.trim_end().contains('\n') => format!("at its line {line}, column {column}, "),
        _ => format!("at column {column}, "),
    }
}

/// Judges the items of one rule.
pub struct Evaluator<'a> {
    filter: Option<&'a Expression>,
    assertion: &'a Expression,
    wanted: BTreeSet<&'static str>,
    /// `now`, and the patterns.
    constants: Result<Context<'static, 'static>, DeclarationError>,
    budget: Budget,
}

impl<'a> Evaluator<'a> {
    pub fn new(filter: Option<&'a Expression>, assertion: &'a Expression, now: Time) -> Self {
        let names = filter.into_iter().chain([assertion]).map(Expression::names);
        let mut wanted: BTreeSet<_> =
            names.flat_map(|names| names.variables.iter().chain(&names.fields)).copied().collect();
        // A document must be JSON, whatever the rule reads of it.
        wanted.insert(Each::Document.name());
        let budget = Budget::new();
        let constants = environment(&budget.meter).map(|environment| {
            let mut constants = Context::with_env(environment);
            constants.add_variable_as_val("now", Box::new(Timely::At(now)));
            for (name, pattern) in filter.into_iter().chain([assertion]).flat_map(|expression| &expression.patterns) {
                constants.add_variable_as_val(name, Box::new(pattern.clone()));
            }
            constants
        });
        Self { filter, assertion, wanted, constants, budget }
    }

    pub fn answer(&mut self, subject: Subject<'_>) -> Answer {
        let Self { filter, assertion, wanted, constants, budget } = self;
        let mut has_passed_where = filter.is_none();
        let answer = budget.spend(|meter| {
            let mut context = constants.as_ref().map_err(ToString::to_string)?.new_inner_scope();
            for variable in subject.variables(&|name| wanted.contains(name)).0 {
                let value = values::of_field(variable.value, meter).map_err(|why| assertion.explain(&why))?;
                context.add_variable_as_val(variable.name, value);
            }
            let is_true = |expression: &Expression, key: &str| match expression.evaluate(&context) {
                Ok(value) => value.ok_or_else(|| format!("`{key}` is neither true nor false")),
                Err(why) => Err(format!("in `{key}` {}", expression.explain(&why))),
            };
            has_passed_where = filter.map_or(Ok(true), |filter| is_true(filter, "where"))?;
            if !has_passed_where {
                return Ok(Answer::DoesNotApply);
            }
            Ok(if is_true(assertion, "assert")? { Answer::Holds } else { Answer::Fails })
        });
        let answer = answer.unwrap_or_else(|| Err("the rule has run out of its budget of steps".into()));
        answer.unwrap_or_else(|why| Answer::Error { why, has_passed_where })
    }
}
