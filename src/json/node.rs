//! A value in a document. A lookup that fails gives an absent node, which still has a place,
//! so rules can read a document whose shape is wrong.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::{Number, Value};

use super::document::{Document, Quoting};
use super::parse::SMALL_OBJECT;
use super::position;
use super::tree::Slot;
use crate::model::{Code, Finding, Place, mask_value, quote};
use crate::util::limits;
use crate::util::time::{self, Time};

/// A key is scanned for secrets for each finding below it, so a longer one is not shown at all.
const LONGEST_SHOWN_KEY: usize = 512;

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    document: &'a Document,
    /// For an absent node, this is the nearest value above it.
    pub(super) slot: &'a Slot,
    present: bool,
}

/// Where a value lies, for code that cannot borrow its document.
#[cfg(feature = "rules")]
#[derive(Clone, Debug)]
pub struct Bookmark(Slot);

#[cfg(feature = "rules")]
impl Bookmark {
    pub fn of(node: Node<'_>) -> Self {
        Self(*node.slot)
    }

    pub fn node<'a>(&'a self, document: &'a Document) -> Node<'a> {
        Node::new(document, &self.0)
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(document: &'a Document, slot: &'a Slot) -> Self {
        Self { document, slot, present: true }
    }

    pub(super) fn first_byte(self) -> Option<u8> {
        if !self.present {
            return None;
        }
        self.document.text.as_bytes().get(self.slot.start as usize).copied()
    }

    /// The slots inside this value, if it opens with the given bracket.
    pub(super) fn children(self, opening: u8) -> &'a [Slot] {
        if self.first_byte() != Some(opening) {
            return &[];
        }
        self.document.tree.slots.get(self.document.tree.inside(self.slot)).unwrap_or_default()
    }

    /// Another value of the same document.
    pub(super) fn node_at(self, slot: &'a Slot) -> Self {
        Self::new(self.document, slot)
    }

    fn or_absent(self, slot: Option<&'a Slot>) -> Self {
        match slot {
            Some(slot) => self.node_at(slot),
            None => Self { present: false, ..self },
        }
    }

    pub(super) fn text_of(self, slot: &Slot) -> &'a str {
        self.document.tree.string(slot, &self.document.text)
    }

    pub(super) fn span(self) -> std::ops::Range<usize> {
        self.document.tree.span(self.slot)
    }

    /// The value as it is written.
    pub fn source(self) -> Option<&'a str> {
        self.document.text.get(self.span()).filter(|_| self.present)
    }

    /// Where the value starts in the text.
    pub fn offset(self) -> usize {
        self.slot.start as usize
    }

    pub fn exists(self) -> bool {
        self.present
    }

    pub fn is_null(self) -> bool {
        self.first_byte() == Some(b'n')
    }

    /// Neither absent nor null.
    pub fn is_set(self) -> bool {
        self.present && !self.is_null()
    }

    pub fn is_object(self) -> bool {
        self.first_byte() == Some(b'{')
    }

    pub fn is_array(self) -> bool {
        self.first_byte() == Some(b'[')
    }

    pub fn get(self, key: &str) -> Self {
        self.or_absent(self.find_member(key).map(|[_, value]| value))
    }

    fn find_member(self, key: &str) -> Option<&'a [Slot; 2]> {
        let members = self.children(b'{').as_chunks::<2>().0;
        if let Some(order) = self.key_order(members) {
            let key_of = |index: &u32| members.get(*index as usize).map(|[name, _]| self.text_of(name));
            let position = order.binary_search_by_key(&Some(key), key_of).ok()?;
            return members.get(*order.get(position)? as usize);
        }
        members.iter().find(|[name, _]| name.may_have_length(key.len()) && self.text_of(name) == key)
    }

    /// Every value of the one key that a report may repeat.
    pub fn get_each(self, key: &str) -> impl Iterator<Item = Self> {
        let members = self.children(b'{').as_chunks::<2>().0;
        let order = self.key_order(members);
        let is_before = |index: &u32| members.get(*index as usize).is_some_and(|[name, _]| self.text_of(name) < key);
        let first = order.map_or(0, |order| order.partition_point(is_before));
        let member =
            move |position| members.get(order.map_or(Some(position), |order| Some(*order.get(position)? as usize))?);
        let has_key = move |[name, _]: &&[Slot; 2]| name.may_have_length(key.len()) && self.text_of(name) == key;
        (first..first + SMALL_OBJECT).map_while(member).filter(has_key).map(move |[_, value]| self.node_at(value))
    }

    /// For a large object: the numbers of its members, in the order of their keys.
    fn key_order(self, members: &[[Slot; 2]]) -> Option<&'a [u32]> {
        let tree = &self.document.tree;
        if members.len() > SMALL_OBJECT {
            tree.sorted.get(&tree.inside(self.slot).start).map(Vec::as_slice)
        } else {
            None
        }
    }

    /// Follows keys separated by dots.
    pub fn at(self, keys: &str) -> Self {
        keys.split('.').fold(self, Self::get)
    }

    pub fn item(self, index: usize) -> Self {
        self.or_absent(self.children(b'[').get(index))
    }

    /// Follows a JSON pointer.
    pub fn follow(self, pointer: &str) -> Self {
        pointer.split('/').skip(1).fold(self, |node, step| match step.parse() {
            Ok(index) if node.is_array() => node.item(index),
            _ => node.get(&step.replace("~1", "/").replace("~0", "~")),
        })
    }

    /// The items of an array; nothing for any other value.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.children(b'[').iter().map(move |slot| self.node_at(slot))
    }

    /// The members of an object, in the file's order; nothing for any other value.
    pub fn members(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> + Clone {
        self.children(b'{').as_chunks::<2>().0.iter().map(move |[key, value]| (self.text_of(key), self.node_at(value)))
    }

    pub fn str(self) -> Option<&'a str> {
        (self.first_byte() == Some(b'"')).then(|| self.text_of(self.slot))
    }

    pub fn is(self, text: &str) -> bool {
        self.str() == Some(text)
    }

    pub fn bool(self) -> Option<bool> {
        match self.first_byte()? {
            b't' => Some(true),
            b'f' => Some(false),
            _ => None,
        }
    }

    /// A number as it was written.
    pub fn number_token(self) -> Option<&'a str> {
        match self.first_byte()? {
            b'-' | b'0'..=b'9' => self.document.text.get(self.span()),
            _ => None,
        }
    }

    pub fn float(self) -> Option<f64> {
        self.number_token()?.parse().ok()
    }

    /// A whole number, also when written as `60.0` or `6e1`. One too large to hold saturates.
    pub fn int(self) -> Option<i64> {
        if let Ok(whole) = self.number_token()?.parse() {
            return Some(whole);
        }
        let float = self.float()?;
        (float.fract() == 0.0).then_some(float as i64)
    }

    pub fn time(self) -> Option<Time> {
        time::parse(self.str()?)
    }

    /// A number that is too large for a double saturates, so that it is still a number.
    pub(super) fn number(self) -> Option<Number> {
        match self.number_token()?.parse() {
            Ok(number) => Some(number),
            Err(_) => Number::from_f64(self.float()?.clamp(f64::MIN, f64::MAX)),
        }
    }

    /// A copy of the value. An absent one is null.
    pub fn to_value(self) -> Value {
        match self.first_byte() {
            Some(b'{') => self.members().map(|(key, value)| (key, value.to_value())).collect(),
            Some(b'[') => self.items().map(Self::to_value).collect(),
            Some(b'"') => self.str().into(),
            Some(b't' | b'f') => self.bool().into(),
            Some(b'n') | None => Value::Null,
            Some(_) => self.number().into(),
        }
    }

    /// Describes this value for a message. It is quoted only if the document may be quoted.
    pub fn found(self) -> String {
        let Some(first_byte) = self.first_byte() else { return "nothing".into() };
        if self.document.is_withheld() {
            return "a private key, so nothing else in this file is read".into();
        }
        let may_quote = self.document.quoting == Quoting::Masked
            && !position::follows_secret_name(&self.document.text, &self.span());
        match first_byte {
            b'"' if self.is("") => "an empty string".into(),
            b'"' if may_quote => quote(self.text_of(self.slot)),
            b'"' => "a string".into(),
            b'{' => "an object".into(),
            b'[' => format!("a list of {}", self.items().len()),
            b'-' | b'0'..=b'9' if !may_quote => "a number".into(),
            _ => quote(self.document.text.get(self.span()).unwrap_or_default()).replace('`', ""),
        }
    }

    /// The keys and indices from the root to here. They are masked before they are escaped,
    /// since escaping would hide a home path from the sanitizer.
    pub fn steps(self) -> Vec<String> {
        let (mut node, mut steps) = (self.document.root(), Vec::new());
        let is_before = |slot: &Slot| self.document.tree.span(slot).end <= self.offset();
        while node.slot.start != self.slot.start {
            let (items, members) = (node.children(b'['), node.children(b'{').as_chunks::<2>().0);
            let index = items.partition_point(is_before);
            let member = members.get(members.partition_point(|[_, value]| is_before(value)));
            let (step, next) = match (items.get(index), member) {
                (Some(item), _) => (index.to_string(), item),
                (_, Some([key, value])) => {
                    let next = if key.start == self.slot.start { key } else { value };
                    let key = Some(node.text_of(key)).filter(|key| key.len() <= LONGEST_SHOWN_KEY);
                    (mask_value(key.unwrap_or("…")).chars().take(200).collect(), next)
                }
                _ => break,
            };
            steps.push(step);
            node = node.node_at(next);
        }
        steps
    }

    pub fn sorted_members(self) -> Vec<(&'a str, Self)> {
        let mut members: Vec<_> = self.members().collect();
        members.sort_unstable_by_key(|(key, _)| *key);
        members
    }

    /// Only the file, the line and the column, which take a fraction of the time.
    pub fn position(self) -> Place {
        let (line, column) = self.document.locate(self.slot.start as usize);
        Place { column: Some(column), ..Place::line(self.document.path.clone(), line) }
    }

    pub fn place(self) -> Place {
        let Document { text, quoting, .. } = self.document;
        let pointer =
            self.steps().iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect();
        let snippet = match quoting {
            Quoting::Masked => position::snippet(text, self.span()),
            Quoting::Never => None,
        };
        Place { pointer: Some(pointer), snippet, ..self.position() }
    }

    /// Refuses a value that has more keys and values in it than rules may go through one by one.
    pub fn check_is_small(self) -> Result<(), Box<Finding>> {
        let limit = limits::RECORD_VALUES;
        let within = limit.check(self.document.tree.slots.len()).or_else(|_| limit.check(self.values_inside()));
        within.map_err(|limit| Finding::past(limit, "the content").at(self.place()).into())
    }

    fn values_inside(self) -> usize {
        let children = self.children(b'[').iter().chain(self.children(b'{'));
        children.map(|slot| 1 + self.node_at(slot).values_inside()).sum()
    }

    pub fn finding(self, code: Code, message: impl Into<String>) -> Finding {
        Finding::new(code, message).at(self.place())
    }

    /// The start of a message about this value, such as `entries.0.id: `. The root has none.
    pub(super) fn label(self) -> String {
        let steps = self.steps().join(".");
        if steps.is_empty() { steps } else { format!("{steps}: ") }
    }

    /// A finding that says what should stand here, and what does.
    pub fn expected(self, code: Code, expected: impl std::fmt::Display) -> Finding {
        let label = if self.present { self.label() } else { String::new() };
        self.finding(code, format!("{label}expected {expected}, found {}", self.found()))
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(token) = self.number_token() {
            return token.parse::<Number>().map_err(S::Error::custom)?.serialize(serializer);
        }
        match (self.first_byte(), self.str(), self.bool()) {
            (_, Some(text), _) => serializer.serialize_str(text),
            (_, _, Some(flag)) => serializer.serialize_bool(flag),
            (Some(b'{'), ..) => serializer.collect_map(self.members()),
            (Some(b'['), ..) => serializer.collect_seq(self.items()),
            _ => serializer.serialize_unit(),
        }
    }
}
