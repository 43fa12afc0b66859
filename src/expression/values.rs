//! Gives an item to the evaluator. A document stays as it was parsed, and a part of it is copied only when an operator takes it.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use cel::ExecutionError;
use cel::common::traits::Indexer;
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, DYN_TYPE, Type};
use cel::common::value::{CowVal, StaticVal, Val};

use super::budget::{Meter, VALUE};
use crate::facts::view::{FieldValue, Object};
use crate::json::{Bookmark, Document, Node, Quoting};
use crate::model::Code;

pub type Evaluated<T> = Result<T, ExecutionError>;
type Boxed<'v> = Box<dyn Val + 'v>;

/// The name under which an error is known to be worded by us.
pub const OURS: &str = "@";

/// `why` follows "since", and must hold nothing from the evidence.
pub fn error(why: &str) -> ExecutionError {
    ExecutionError::function_error(OURS, why)
}

pub fn wrong_type() -> ExecutionError {
    ExecutionError::no_such_overload(OURS, Vec::new())
}

pub fn of_field<'v>(value: FieldValue<'v>, meter: &Meter) -> Evaluated<Boxed<'v>> {
    meter.charge(VALUE)?;
    Ok(match value {
        FieldValue::Flag(flag) => Box::new(CelBool::from(flag)),
        FieldValue::Whole(number) => Box::new(CelInt::from(i64::try_from(number).unwrap_or(i64::MAX))),
        FieldValue::Fraction(number) => Box::new(CelDouble::from(number)),
        FieldValue::Text(text, _) => Box::new(CelString::from(text)),
        FieldValue::Texts(texts, sort) => {
            list(texts.into_iter().map(|text| of_field(FieldValue::Text(text, sort), meter)))?
        }
        FieldValue::Map(members) => map(members.into_iter().map(|(key, text)| {
            meter.charge(2 * VALUE)?;
            Ok((key.into_owned().into(), Box::new(CelString::from(text)) as Boxed<'_>))
        }))?,
        FieldValue::Object(Object(fields)) => {
            map(fields.into_iter().map(|field| Ok((field.name.into(), of_field(field.value, meter)?))))?
        }
        FieldValue::Objects(all, _) => list(all.into_iter().map(|object| of_field(FieldValue::Object(object), meter)))?,
        FieldValue::Json(text) => of_text(text, meter)?,
    })
}

fn of_text(text: &str, meter: &Meter) -> Evaluated<Boxed<'static>> {
    let document = Document::parse("", text.into(), Quoting::Never, Code::PolicyRule).map_err(|why| {
        let line = why.place.line.map(|line| format!(" (line {line})")).unwrap_or_default();
        error(&format!("it is not exactly one JSON value without repeated keys{line}"))
    })?;
    if document.is_withheld() {
        return Err(error("it holds a private key, and is not read"));
    }
    let source = Arc::new((document, meter.clone()));
    of_node(&source, source.0.root())
}

pub fn list<'v>(values: impl Iterator<Item = Evaluated<Boxed<'v>>>) -> Evaluated<Boxed<'v>> {
    Ok(Box::new(CelList::from(values.collect::<Evaluated<Vec<_>>>()?)))
}

fn map<'v>(members: impl Iterator<Item = Evaluated<(CelMapKey<'v>, Boxed<'v>)>>) -> Evaluated<Boxed<'v>> {
    Ok(Box::new(CelMap::from(members.collect::<Evaluated<HashMap<_, _>>>()?)))
}

fn text(text: &str, meter: &Meter) -> Evaluated<Boxed<'static>> {
    meter.charge(VALUE + text.len() as u64)?;
    Ok(Box::new(CelString::from(text.to_owned())))
}

fn of_node(source: &Arc<(Document, Meter)>, node: Node<'_>) -> Evaluated<Boxed<'static>> {
    let (_, meter) = &**source;
    if let Some(string) = node.str() {
        return text(string, meter);
    }
    meter.charge(VALUE + node.number_token().map_or(0, str::len) as u64)?;
    let whole = node.number_token().and_then(|token| token.parse::<i64>().ok());
    Ok(match (whole, node.float(), node.bool()) {
        (Some(whole), ..) => Box::new(CelInt::from(whole)),
        (_, Some(fraction), _) => Box::new(CelDouble::from(fraction)),
        (.., Some(flag)) => Box::new(CelBool::from(flag)),
        _ if node.is_null() => Box::new(CelNull),
        _ => Box::new(Part { source: source.clone(), at: Bookmark::of(node) }),
    })
}

/// A list or an object in a document. It can only be indexed, and the checker puts `@take` before every other use.
#[derive(Clone, Debug)]
pub struct Part {
    source: Arc<(Document, Meter)>,
    at: Bookmark,
}

impl Part {
    pub fn node(&self) -> Node<'_> {
        self.at.node(&self.source.0)
    }

    fn meter(&self) -> &Meter {
        &self.source.1
    }

    pub fn length(&self) -> usize {
        self.node().items().len() + self.node().members().len()
    }

    /// What a macro goes through: the items of a list, or the keys of an object in order.
    pub fn range(&self) -> Evaluated<Boxed<'static>> {
        let items = self.node().items().map(|item| of_node(&self.source, item));
        list(items.chain(self.node().sorted_members().into_iter().map(|(key, _)| text(key, self.meter()))))
    }

    pub fn copy(&self) -> Evaluated<Boxed<'static>> {
        self.copy_of(self.node())
    }

    fn copy_of(&self, node: Node<'_>) -> Evaluated<Boxed<'static>> {
        if node.is_array() {
            self.meter().charge(VALUE)?;
            return list(node.items().map(|item| self.copy_of(item)));
        }
        if !node.is_object() {
            return of_node(&self.source, node);
        }
        // The smallest table has room for four members.
        self.meter().charge(4 * VALUE)?;
        map(node.members().map(|(key, value)| {
            self.meter().charge(VALUE + key.len() as u64)?;
            Ok((key.to_owned().into(), self.copy_of(value)?))
        }))
    }

    fn child(&self, index: &dyn Val) -> Evaluated<Boxed<'static>> {
        let (node, key, number) = (self.node(), index.downcast_ref::<CelString<'_>>(), index.downcast_ref::<CelInt>());
        let child = match (key, number) {
            (Some(key), _) if node.is_object() => Some(node.get(key.inner()))
                .filter(|child| child.exists())
                .ok_or_else(|| ExecutionError::no_such_key(key.inner())),
            (_, Some(number)) if node.is_array() => usize::try_from(*number.inner())
                .ok()
                .map(|number| node.item(number))
                .filter(|child| child.exists())
                .ok_or(ExecutionError::IndexOutOfBounds(cel::Value::Null)),
            _ => Err(wrong_type()),
        };
        of_node(&self.source, child?)
    }
}

impl Val for Part {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = DYN_TYPE;
        &TYPE
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Boxed<'v>
    where
        Self: 'v,
    {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Part {}

impl Indexer for Part {
    fn get<'b, 'v>(&'b self, index: &dyn Val) -> Evaluated<CowVal<'b, 'v>>
    where
        Self: 'v,
    {
        Ok(CowVal::Owned(self.child(index)?))
    }

    fn steal<'v>(self: Box<Self>, index: &dyn Val) -> Evaluated<Boxed<'v>>
    where
        Self: 'v,
    {
        self.child(index)
    }
}
