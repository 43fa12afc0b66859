//! Lets jsonschema read our documents in place, so that each is parsed once.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};

use jsonschema::JsonType;
use jsonschema::json::{self, NodeIdentity};
use serde_json::{Number, Value};

use super::document::Slot;
use super::node::Node;
use crate::util::limits;

thread_local! {
    /// Absent unless errors are being collected.
    static FAULTS_MET: Cell<Option<usize>> = const { Cell::new(None) };
}

/// jsonschema collects all errors before it gives one. So past the limit, every list and object seems to end.
pub fn counting_faults<T>(collect: impl FnOnce() -> T) -> (T, usize) {
    FAULTS_MET.set(Some(0));
    (collect(), FAULTS_MET.take().unwrap_or_default())
}

fn may_go_on() -> bool {
    FAULTS_MET.get().is_none_or(|met| limits::FAULTS.check(met).is_ok())
}

pub struct InPlace;

#[derive(Clone, Copy)]
pub enum Instance<'a> {
    Value(Node<'a>),
    /// A key, as `propertyNames` sees it.
    Name(&'a str),
}

impl json::Json for InPlace {
    type Node<'a> = Instance<'a>;
    type PreparedKey = Box<str>;
    type StringBuffer = ();
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> Box<str> {
        key.into()
    }

    fn with_string_node<T>((): &mut (), name: &str, f: impl FnOnce(Instance<'_>) -> T) -> T {
        f(Instance::Name(name))
    }
}

impl<'a> Instance<'a> {
    fn node(&self) -> Option<Node<'a>> {
        match self {
            Self::Value(node) => Some(*node),
            Self::Name(_) => None,
        }
    }
}

impl<'a> json::Node<'a, InPlace> for Instance<'a> {
    type Object = Node<'a>;
    type Array = Node<'a>;
    type Number = Number;

    fn as_object(&self) -> Option<Node<'a>> {
        self.node().filter(|node| node.is_object())
    }

    fn as_array(&self) -> Option<Node<'a>> {
        self.node().filter(|node| node.is_array())
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::Value(node) => node.str().map(Cow::Borrowed),
            Self::Name(name) => Some(Cow::Borrowed(name)),
        }
    }

    fn as_number(&self) -> Option<Number> {
        let node = self.node()?;
        node.number_token()?.parse().ok().or_else(|| Number::from_f64(node.float()?.clamp(f64::MIN, f64::MAX)))
    }

    fn as_boolean(&self) -> Option<bool> {
        self.node()?.bool()
    }

    fn is_null(&self) -> bool {
        self.node().is_some_and(Node::is_null)
    }

    fn json_type(&self) -> JsonType {
        match self.node().map_or(Some(b'"'), Node::first_byte) {
            Some(b'"') => JsonType::String,
            Some(b'{') => JsonType::Object,
            Some(b'[') => JsonType::Array,
            Some(b't' | b'f') => JsonType::Boolean,
            Some(b'n') | None => JsonType::Null,
            Some(_) => JsonType::Number,
        }
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match (self.node(), expected) {
            (_, Value::String(text)) => self.as_string().as_deref() == Some(text),
            (Some(node), _) if node.is_array() != expected.is_array() || node.is_object() != expected.is_object() => {
                false
            }
            (Some(node), _) => json::cmp::equal(&node.to_value(), expected),
            (None, _) => false,
        }
    }

    /// Only errors ask for this, and we word those from the document. Copying a container for
    /// each of its errors would take quadratic time.
    fn to_value(&self) -> Cow<'a, Value> {
        FAULTS_MET.set(FAULTS_MET.get().map(|met| met + 1));
        Cow::Owned(match self {
            Self::Value(node) if node.is_array() || node.is_object() => Value::Null,
            Self::Value(node) => node.to_value(),
            Self::Name(name) => (*name).into(),
        })
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(match self {
            Self::Value(node) => NodeIdentity::new(std::ptr::from_ref(node.slot).addr()),
            Self::Name(name) => NodeIdentity::tagged(name.as_ptr().addr(), 1),
        })
    }
}

pub struct Members<'a>(Node<'a>, std::slice::Iter<'a, [Slot; 2]>);

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Instance<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        self.1
            .next()
            .filter(|_| may_go_on())
            .map(|[key, value]| (self.0.text_of(key), Instance::Value(self.0.sibling(value))))
    }
}

impl<'a> json::Object<'a, InPlace> for Node<'a> {
    type Node = Instance<'a>;
    type MemberName = &'a str;
    type MembersIter = Members<'a>;

    fn len(&self) -> usize {
        Node::members(*self).len()
    }

    fn get(&self, key: &Box<str>) -> Option<Instance<'a>> {
        Some(Node::get(*self, key)).filter(|node| node.exists()).map(Instance::Value)
    }

    fn members(&self) -> Members<'a> {
        Members(*self, self.children(b'{').as_chunks().0.iter())
    }
}

pub struct Items<'a>(Node<'a>, std::slice::Iter<'a, Slot>);

impl<'a> Iterator for Items<'a> {
    type Item = Instance<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.1.next().filter(|_| may_go_on()).map(|item| Instance::Value(self.0.sibling(item)))
    }
}

impl<'a> json::Array<'a, InPlace> for Node<'a> {
    type Node = Instance<'a>;
    type ElementsIter = Items<'a>;

    fn len(&self) -> usize {
        self.items().len()
    }

    fn elements(&self) -> Items<'a> {
        Items(*self, self.children(b'[').iter())
    }

    fn is_unique(&self) -> bool {
        repeated_item(*self).is_none()
    }
}

/// The first item that equals an earlier one.
#[expect(clippy::mutable_key_type, reason = "a document's cache of lines is no part of the hash")]
pub fn repeated_item(list: Node<'_>) -> Option<Node<'_>> {
    if list.items().len() < 2 {
        return None;
    }
    let mut seen = HashSet::with_capacity(list.items().len());
    list.items().find(|item| !seen.insert(ByValue(*item)))
}

/// JSON equality, with a hash of the whole value, so that no input makes `uniqueItems` quadratic.
struct ByValue<'a>(Node<'a>);

impl Hash for ByValue<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let node = self.0;
        if let Some(text) = node.str() {
            text.hash(state);
        } else if let Some(number) = node.float() {
            (number + 0.0).to_bits().hash(state);
        } else {
            let mut members: Vec<_> = node.members().collect();
            members.sort_unstable_by_key(|(key, _)| *key);
            (node.first_byte(), members.len() + node.items().len()).hash(state);
            members.into_iter().for_each(|(key, value)| (key, Self(value)).hash(state));
            node.items().for_each(|item| Self(item).hash(state));
        }
    }
}

impl PartialEq for ByValue<'_> {
    fn eq(&self, other: &Self) -> bool {
        json::cmp::equal(&self.0.to_value(), &other.0.to_value())
    }
}

impl Eq for ByValue<'_> {}
